# What a table's heading or a JSON key says about its values. Model-written.
# Letter case, spaces, hyphens, underscores and the Chinese script are ignored.
en:
  subject: subject subj s head h source src start from entity entity1 node1 head_entity name
  predicate: >-
    predicate pred p relation relationship rel r property attribute attrname attribute_name
    relation_type relation_name
  object: >-
    object obj o tail t target dst end to value entity2 node2 tail_entity attrvalue attribute_value
  subject_id: subject_id head_id source_id entity_id start_id from_id
  object_id: object_id tail_id target_id end_id to_id
  # The predicate, if nothing else is, between two ends. In order of preference.
  edge_label: label type name kind
  # The object, beside another heading for the predicate.
  value: attribute property
  # What names the entity that a row or a record is about. In order of preference.
  name: name title entity label
  name_ending: name title
  id: id
  # What a last row of sums is called.
  total: total totals sum grand_total
zh:
  subject: 主语 主体 实体 实体1 头实体 名称 起点
  predicate: 谓语 谓词 关系 属性 属性名 关系类型 关系名称
  object: 宾语 客体 实体2 尾实体 属性值 值 终点
  edge_label: 类型
  value: 属性
  name: 名称 姓名 名字 中文名 实体 标题
  name_ending: 名称 名
  id: 编号
  total: 合计 总计
