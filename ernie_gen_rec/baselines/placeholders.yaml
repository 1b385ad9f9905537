# The corpora's own words, by which the baselines' authors chose the names to replace.
# Its object says what kind of thing a DuConv topic is.
domain: 领域
# GOKC also replaces the objects of these predicates in DuConv,
predicates: [代表作, 主演, 好友, 导演, 搭档, 丈夫, 妻子, 家人]
# and only these entries of the profile in DuRecDial.
profile: [&name 姓名, 居住地]
# The one entry of a profile that MGCG reads.
name: *name
