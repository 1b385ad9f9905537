"""Keywords from the shape of a question. The patterns are model-written."""

import re

from pk_chat.wording import clauses, without_filler

_QUOTED = re.compile(r"[《“「『\"]([^《》“”「」『』\"]+)[》”」』\"]")
_CHINESE = [
    re.compile(pattern)
    for pattern in (
        r"(.+)的[^的]+",
        r".*?想(?:.{0,4}去|看)(.+)",
        r".*?(?:知道|了解|听说过?|去过|看过|听过|介绍一?下?|讲讲|说说|聊聊|关于|说到|换成|联系)(.+)",
        r"(.+?)(?:在哪|在什么|位于|怎么|什么时候|啥时候|几点|多少|多久|有多|要|需要|能|可以|有没有|是|有"
        r"|附近|周边|门票|票价|电话|地址|开放|收费|贵|好玩|不错).*",
        r"(.+?)(?:呢|怎么样|如何)",
    )
]
_ENGLISH = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:.*?\b(?:is|are|was|me|know) )?(.+?)['’]s\b.*",
        r".*?\b(?:of|for|about|near|at|to|on|in) (.+)",
        r".*?\b(?:does|did|do|is|was|are|can i \w+) (.+?) "
        r"(?:have|cost|open|close|work|take|located|built|born|from|\w+ed)\b.*",
        r".*?\b(?:is|are|was|know|describe|cite|visit|find|wrote|made|designed|and) (.+)",
    )
]
_CAPITALISED = re.compile(
    r"(?:(?<=[\w,] )|^(?=\w+ [A-Z][a-z]))"
    r"[A-Z][\w'’.-]+(?: (?:(?:of|the|and|de) )*[A-Z0-9][\w'’.-]*)*"
)


def rule_keywords(text: str) -> list[str]:
    found = _QUOTED.findall(text)
    # The question comes last, after any thanks or remark.
    for clause in reversed(clauses(text)):
        found += _CAPITALISED.findall(clause)
        patterns = _ENGLISH if clause.isascii() or "’" in clause else _CHINESE
        found += [match[1] for pattern in patterns if (match := pattern.fullmatch(clause))]
    keywords = (without_filler(re.sub("['’]s$", "", keyword)) for keyword in found)
    return list(dict.fromkeys(keyword for keyword in keywords if len(keyword) > 1))
