# The addresses come from the makers' code and READMEs, and none has been tried.
# releases.py explains the keys. A `member` is a regular expression for the end of a path in the
# archive, in any letter case.

durecdial:
  title: DuRecDial
  makers: Liu et al. 2020, Baidu
  licence: none found
  url: https://baidu-nlp.bj.bcebos.com/DuRecDial.zip
  folder: durecdial
  # The archive's layout is unknown, so the files are found by name in any folder.
  files:
    - {member: '(durecdial[_.-])?train\.(txt|jsonl?)', name: train.txt, dialogues: 6618}
    - member: '(durecdial[_.-])?(dev|valid|validation)\.(txt|jsonl?)'
      name: dev.txt
      dialogues: 946
      sha256: 9fdfd113f9b64b574e7a2f5d20d16b4ca7b74c9c66d2b6c12ee089ec3d1bbcf0
    - {member: '(?:durecdial[_.-])?(test\w*)\.(txt|jsonl?)', name: '\1.txt', required: false}

durecdial2:
  title: DuRecDial 2.0, in Chinese and English
  makers: Liu et al. 2021
  licence: CC BY-NC-SA 4.0
  url: https://github.com/liuzeming01/DuRecDial/raw/HEAD/data.zip
  folder: durecdial2
  files:
    - {member: '(zh|en)[_/.-](train|dev|test)\.(txt|jsonl?)', name: '\1/\2.txt'}

duconv:
  title: DuConv
  makers: Wu et al. 2019, Baidu
  licence: none found
  url: https://bj.bcebos.com/paddlenlp/datasets/DuConv.tar.gz
  checksum: md5:ef496871787f66718e567d62bd8f3546
  folder: duconv
  files:
    - {member: 'train\.txt', name: train.txt}
    - {member: 'dev\.txt', name: dev.txt}
    - {member: '(test_[12])\.txt', name: '\1.txt', required: false}

lic2021:
  title: LIC 2021 multi-skill dialogue
  makers: Baidu
  licence: the contest's own
  sign_in: https://aistudio.baidu.com/aistudio/competition/detail/67
  folder: lic2021
  keeps_case: true
  files:
    - member: '(Dialog_[a-z]+)/(?:[^/]+/)*((?:duconv|durecdial|persona)_\w+\.(?:txt|jsonl?))'
      name: '\1/\2'
    # The corpora that are not scored run to millions of lines, and Tencent's has bad bytes.
    - member: '(Dialog_[a-z]+)/(?:[^/]+/)*(\w+\.(?:txt|jsonl?))'
      name: '\1/\2'
      required: false
      is_checked: false
  max_gib: 40

kdconv:
  title: KdConv
  makers: Zhou et al. 2020
  licence: Apache-2.0
  url: https://github.com/thu-coai/KdConv/archive/HEAD.zip
  folder: kdconv
  files:
    - {member: 'data/(film|music|travel)/(train|dev|test)\.json', name: '\1_\2.json'}
    - member: 'data/(film|music|travel)/kb_(film|music|travel)\.json'
      name: 'kb_\1.json'
      required: false
      is_checked: false

ga_dialogue:
  title: GA-Dialogue
  makers: Deng et al. 2023
  licence: Apache-2.0
  url: https://github.com/davendw49/PK-Chat/raw/736d573/data/GA_Dialogure.txt
  checksum: sha256:de34e3c29a5cf5301b512b96df5f3b6a563df0388e63df578961416551af6494
  folder: pk_chat
  is_unsplit_file: true

gakg:
  title: GAKG, a graph for `pk-chat graph import`
  makers: Deng et al. 2021
  licence: Apache-2.0
  url: https://dataset.acemap.info/gakg/gakg-dump-v1-06-21.tar.gz
  folder: gakg
  keeps_case: true
  files:
    - {member: '(\w[\w.-]*\.(nt|ttl)(\.gz)?)', name: '\1', is_checked: false}
  max_gib: 200

dailydialog:
  title: DailyDialog, in ParlAI's form
  makers: Li et al. 2017
  licence: CC BY-NC-SA 4.0
  url: http://parl.ai/downloads/dailydialog/dailydialog.tar.gz
  checksum: sha256:c3adb09bd715b9fa5cd1ac41613b7de61eb5afbe477826a6146abefef573e6bb
  folder: dailydialog
  files:
    - {member: 'train\.json', name: train.json}
    - {member: 'valid\.json', name: dev.json}
    - {member: 'test\.json', name: test.json}

personachat:
  title: Persona-Chat, with the bot's original persona
  makers: Zhang et al. 2018
  licence: CC BY 4.0, as stated for ConvAI2 (Dinan et al. 2019)
  url: http://parl.ai/downloads/personachat/personachat.tgz
  checksum: sha256:507cf8641d333240654798870ea584d854ab5261071c5e3521c20d8fa41d5622
  folder: personachat
  files:
    - {member: 'train_self_original\.txt', name: train.txt}
    - {member: 'valid_self_original\.txt', name: dev.txt}
    - {member: 'test_self_original\.txt', name: test.txt}
