"""Mention detection: the entities that an utterance may name, and names that the graph lacks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dialogue_kit.chinese import simplify
from dialogue_kit.questions.language import (
    CHINESE,
    SLOT,
    Wording,
    has_pronoun,
    is_minor,
    is_question,
    remove_filler,
    split_clauses,
    strip_filler,
)
from dialogue_kit.questions.overlap import find_residue, says_predicate
from dialogue_kit.records import Fact
from dialogue_kit.text import has_han, jieba_tokenizer, segment, tag_words
from pk_chat.chat.abbreviations import find_shortened
from pk_chat.graph import Linker, Node, Store
from pk_chat.graph.linking import content_words
from pk_chat.graph.names import name_key
from pk_chat.keywords import Method

# Each is looked at in its context, and a pasted list should not take seconds.
_MAX_MENTIONS = 20
_MAX_KEYWORDS = 24
_MAX_WORDS = 60
_NAME_WORDS = 10
_LAST_CHARACTER = "\uffff"
_VALUES = 12
_CLAUSES = 2
_BARE_WORDS = 2
_FEW_WORDS = 4
_NAMING_METHODS = ("rules", "bilstm_crf")
_PROPER_NOUNS = ("nr", "nrt", "nrfg", "ns", "nt", "nz")
# In jieba's dictionary, a word with the first count is an everyday one, and with the second common.
_EVERYDAY_COUNT = 20
_COMMON_COUNT = 200


class EntityMention(NamedTuple):
    """Words of an utterance, and the nodes that they name: none if the graph lacks the entity."""

    words: str
    start: int = 0
    nodes: Sequence[Node] = ()
    # Whether the words are the whole name, and whether they are also an everyday word.
    exact: bool = True
    common: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.words)

    @property
    def is_only_object(self) -> bool:
        return bool(self.nodes) and self.nodes[0].is_only_object

    @property
    def is_plain(self) -> bool:
        """Whether it is a name beyond doubt. Any value is an object, so those are not."""
        return not (self.common or self.is_only_object) and self.exact

    @property
    def is_name(self) -> bool:
        """Whether it is plain, or else looks like a name."""
        if self.common or not self.is_only_object:
            return not self.common
        is_phrase = " " in self.words and len(Wording.of(self.words).content) > 1
        return (is_phrase or is_proper_noun(self.words)) and not any(map(str.isdigit, self.words))

    def covers(self, other: "EntityMention") -> bool:
        return self.start <= other.start and other.end <= self.end

    def mask(self, text: str) -> str:
        return text[: self.start] + SLOT + text[self.end :] if self.words else text


class EntityFinder:
    def __init__(self, store: Store, methods: Mapping[str, Method]) -> None:
        self.store, self.methods, self.linker = store, methods, Linker(store)

    def facts(self, node: Node, objects: Sequence[str] = ()) -> list[Fact]:
        return self.store.facts(node, per_predicate=_VALUES, objects=objects)

    def find_names(self, text: str, *, objects: bool = False) -> list[EntityMention]:
        """The whole names in a text, in order, each with any words that make it another name."""
        found = []
        for start, end, nodes in self.linker.mentions(text, objects=objects)[-_MAX_MENTIONS:]:
            common = _is_common_word(text, start, end, nodes[0])
            mention = EntityMention(text[start:end], start, nodes, common=common)
            found.append(mention if common else self._extend(text, mention))
        return found

    def find_mentions(self, text: str) -> list[EntityMention]:
        """Whole names, of objects too, and keywords that are part of a name or a typo for one."""
        found = self.find_names(text, objects=True)
        found += self._find_short_names(text, found)
        sure = [one for one in found if one.is_name and one.nodes]
        methods = [name for name in self.methods if name in _NAMING_METHODS or not sure]
        keywords = [word for name in methods for word in self.methods[name](text)[:_MAX_KEYWORDS]]
        for keyword in dict.fromkeys([*keywords, *_list_proper_nouns(text)]):
            mention = EntityMention(keyword, text.find(keyword), exact=False)
            if any(one.covers(mention) and one.is_plain for one in sure):
                continue
            nodes = self._link(keyword)
            is_new = not any(one.nodes[0] in nodes and one.is_plain for one in sure)
            if nodes and is_new and not _is_common_word(text, mention.start, mention.end, nodes[0]):
                found.append(self._extend(text, mention._replace(nodes=nodes)))
        for start, end, nodes in find_shortened(text, self.store):
            mention = EntityMention(text[start:end], start, nodes, exact=False)
            if not any(one.nodes and one.covers(mention) for one in found):
                found.append(self._extend(text, mention))
        linked = [one for one in found if one.nodes]
        if any(one.is_name for one in linked):
            found = [one for one in found if not one.common and (one.nodes or one.exact)]
        kept = [
            one
            for one in found
            if not any(other is not one and _hides(other, one) for other in linked)
        ]
        return sorted(kept, key=lambda one: one.start)[-_MAX_MENTIONS:]

    def find_unknown(self, text: str, facts: Sequence[Fact]) -> Iterator[tuple[str, bool]]:
        """Subjects that are not the entity of `facts`, each with whether it is plainly a name."""
        predicates = list(dict.fromkeys(fact.predicate for fact in facts))
        methods = [self.methods[name] for name in _NAMING_METHODS if name in self.methods]
        is_brief = len(Wording.of(text).content) <= _FEW_WORDS
        asks = is_question(text) or (is_brief and says_predicate(text, predicates))
        # "Is it open on Sunday?" has its subject already.
        clauses = [one for one in split_clauses(text)[-_CLAUSES:] if not has_pronoun(one)]
        for clause in reversed(clauses):
            keywords = [word for method in methods for word in method(clause)]
            residue = find_residue(clause, predicates)
            # What no word of the asking explains is the subject, unless it is one stray word.
            may_ask = has_han(clause) or len(residue) > 1 or Wording.of(clause).wants() == "person"
            if is_brief and (may_ask or is_proper_noun(clause)):
                keywords.append(clause)
            for keyword in (_trim(one, residue) for one in keywords):
                if not _may_be_name(keyword, facts):
                    continue
                rest, whole = clause.replace(keyword, SLOT), text.replace(keyword, SLOT)
                is_quotation = _is_quoted(keyword, facts) and len(residue) > 1
                if not (Wording.of(whole).content or Wording.of(whole).wants() or is_quotation):
                    # The keyword is all that the utterance says.
                    is_noun = len(residue) <= _BARE_WORDS and _is_noun(keyword, asks=asks)
                    if is_noun or is_proper_noun(keyword):
                        yield keyword, True
                        continue
                is_subject = says_predicate(rest, predicates) and not find_residue(rest, predicates)
                is_subject &= is_question(clause) or clause == clauses[-1]
                if asks and ((is_subject and is_question(text)) or not _is_quoted(keyword, facts)):
                    owns = is_subject and (f"{SLOT}的" in rest or not is_everyday_noun(keyword))
                    yield keyword, owns or is_proper_noun(keyword)

        # However the question is put, a long noun that the facts lack is not their entity.
        for clause in clauses if asks else ():
            nouns = [word for word, tag in tag_words(clause) if tag.startswith("n")]
            for word in [*_list_proper_nouns(clause), *nouns]:
                is_new = len(word) > 2 and not _is_quoted(word, facts)
                if is_new and says_predicate(text, predicates) and _may_be_name(word, facts):
                    yield word, not is_everyday_noun(word)

    def _find_short_names(self, text: str, whole: Sequence[EntityMention]) -> list[EntityMention]:
        """Names without the note in brackets that tells namesakes apart: Mercury (planet)."""
        words = list(jieba_tokenizer().tokenize(text, HMM=False))[-_MAX_WORDS:]
        spans = [
            EntityMention(text[start:end], start)
            for at, (first, start, _) in enumerate(words)
            for last, _, end in words[at : at + _NAME_WORDS]
            if first.strip() and last.strip() and end - start > 1
        ]
        starts = [name_key(span.words) + "(" for span in spans]
        floors = self.store.floors([start + _LAST_CHARACTER for start in starts])
        found = []
        for span, start, floor in zip(spans, starts, floors, strict=True):
            is_taken = any(one.covers(span) and one.is_plain for one in whole)
            if (
                floor.startswith(start)
                and not is_taken
                and (nodes := self.linker.partial(span.words))
            ):
                common = _is_common_word(text, span.start, span.end, nodes[0])
                mention = span._replace(nodes=nodes, common=common)
                found.append(mention if common else self._extend(text, mention))
        return found

    def _link(self, keyword: str) -> list[Node]:
        if not Wording.of(keyword).content:
            return []
        if nodes := self.linker.partial(keyword) or self.linker.misspelt(keyword):
            return nodes
        # A foreign name goes by its first or last part: 居里 for 玛丽·居里.
        key, search = name_key(keyword), self.store.search_keys
        keys = search("", f"·{key}", 3) + search(f"{key}·", "", 3) if has_han(keyword) else []
        return [alias.node for alias in self.store.aliases(keys)]

    def _extend(self, text: str, mention: EntityMention) -> EntityMention:
        """With any neighbour that makes it another name, as in 沈阳故宫 and 天坛医院.

        A neighbour that the entity's own facts hold does not. Beside a name that was matched only
        in part, any noun will do.
        """
        before, after, exact = text[: mention.start], text[mention.end :], mention.exact
        if has_han(mention.words):
            first = _last_word(before, ("ns",))
            last = next(filter(simplify(after).startswith, CHINESE.institutions), "")
            last = after[: len(last)] or ("" if exact else _first_noun(after))
        else:
            word = "[A-Z][a-z]+" if exact else "[A-Za-z]+"
            first, last = (
                found[0] if found else ""
                for found in (
                    re.search("(?<=[a-z] )[A-Z][a-z]+ $", before),
                    re.match(f" {word}", after),
                )
            )
        if not (first or last):
            return mention
        facts = [fact for node in mention.nodes for fact in self.facts(node)]
        predicates = [fact.predicate for fact in facts]
        if not (content_words(first) and find_residue(first, predicates)) or _is_quoted(
            first, facts
        ):
            first = ""
        name = mention.nodes[0].name
        # A shortened name may go on with its own kind in other words: 排球队 for 排球俱乐部.
        is_own_kind = not exact and has_han(last) and 2 * sum(c in name for c in last) > len(last)
        if not find_residue(last, predicates) or last.strip() in name or is_own_kind:
            last = ""
        if not (first or last):
            return mention
        words, start = first + mention.words + last, mention.start - len(first)
        return EntityMention(words, start, exact=exact, common=mention.is_only_object)


def is_proper_noun(words: str) -> bool:
    if not has_han(words):
        return words[:1].isupper() and not words.isupper()
    tagged = tag_words(simplify(words))
    return "·" in words or any(tag in _PROPER_NOUNS and len(word) > 1 for word, tag in tagged)


def is_unknown_entity(words: str, facts: Sequence[Fact]) -> bool:
    """Whether words are about neither the entity, nor its facts, nor the asking itself."""
    return _may_be_name(words, facts) and not _is_quoted(words, facts)


def is_part_of_a_value(mention: EntityMention, text: str, facts: Sequence[Fact]) -> bool:
    """Whether the text only quotes the name, with its neighbours, from an address or the like."""
    around = text[max(mention.start - 3, 0) : mention.end + 3]
    inside = mention.start > 0 and len(around) > len(mention.words) + 2
    return inside and any(around in fact.object for fact in facts)


def _hides(longer: EntityMention, mention: EntityMention) -> bool:
    """A name that the graph has rules out a guess, an object or an unknown name within it."""
    if not longer.covers(mention) or longer.common:
        return False
    if len(longer.words) == len(mention.words):
        return not mention.nodes or (longer.is_plain and not mention.is_plain)
    if mention.nodes and mention.is_plain:
        # A longer name may hold a whole one by chance.
        return longer.is_name and len(longer.words) > len(mention.words) + 1
    return longer.exact or not mention.exact or not mention.nodes


def _trim(keyword: str, residue: Sequence[str]) -> str:
    """From its first word of the `residue` to the last; in Chinese, only until another word."""
    tokens = list(jieba_tokenizer().tokenize(keyword, HMM=False))
    marks = [any(word in residue for word in Wording.of(token).words) for token, _, _ in tokens]
    if not any(marks):
        return ""
    # "Big" is part of Big Ben, whatever it asks elsewhere.
    for at, (token, _, _) in enumerate(tokens):
        marks[at] |= token.istitle() and not is_minor(token.lower())
    first, last = marks.index(True), len(marks) - 1 - marks[::-1].index(True)
    if has_han(keyword):
        breaks = (at for at in range(first, last) if has_han(tokens[at][0]) and not marks[at])
        last = next(breaks, last + 1) - 1
    return keyword[tokens[first][1] : tokens[last][2]]


def _may_be_name(words: str, facts: Sequence[Fact]) -> bool:
    if words[:1].isdigit() or strip_filler(words) != words:
        return False
    if any(words.casefold() in fact.subject.casefold() for fact in facts[:1]):
        return False
    rest = find_residue(words, [fact.predicate for fact in facts])
    if not content_words(" ".join(rest)):
        return False
    # A name that jieba does not know falls apart, but some character of it is a noun.
    tagged = tag_words("".join(rest))
    nouns = [word for word, tag in tagged if tag[0] in "njlie"]
    ends_in_verb = tagged[-1][1] == "v" and len(tagged[-1][0]) > 1
    is_noun = any(len(word) > 1 or len(words) > 2 for word in nouns) and not ends_in_verb
    return not has_han(words) or is_noun


def _is_quoted(words: str, facts: Iterable[Fact]) -> bool:
    return any(words.strip().lower() in part.lower() for fact in facts for part in fact)


def _is_noun(words: str, *, asks: bool) -> bool:
    """English words have no tags here, so they count only where they are asked about."""
    return tag_words(simplify(words))[-1][1].startswith("n") if has_han(words) else asks


def is_everyday_noun(words: str) -> bool:
    """As 厕所 is: a part of the entity, more likely than another one."""
    count = jieba_tokenizer().FREQ.get(simplify(words), 0)
    return count >= _EVERYDAY_COUNT and not is_proper_noun(words)


def _is_common_word(text: str, start: int, end: int, node: Node) -> bool:
    """A film may be called Her, Time or 你好, and a word in a sentence is then seldom the film."""
    words = text[start:end]
    if _stands_out(text, start, end):
        return False
    if not find_residue(words, ()):
        return True
    if has_han(words):
        is_whole = not node.is_only_object and name_key(words) == name_key(node.name)
        is_frequent = jieba_tokenizer().FREQ.get(words, 0) >= _COMMON_COUNT and not is_whole
        return len(words) < 2 or (is_frequent and not is_proper_noun(words))
    is_lowered = words.islower() and (words != node.name or node.is_only_object)
    return is_lowered and len(Wording.of(words).content) < 2 and words.replace(" ", "").isalpha()


def _stands_out(text: str, start: int, end: int) -> bool:
    """In marks, capitalised in mid-sentence, the owner of what follows, or the whole text."""
    before, after = text[:start], text[end:]
    if text[start].isupper() and re.search(r"[\w,] $", before):
        return text[start:end] != "I"
    marked = before.endswith(("《", "“", "「", '"')) and after.startswith(("》", "”", "」", '"'))
    opens = not remove_filler(before) and re.match(r"的|['’]s\b|\W*$", after)
    return marked or (
        bool(opens) and (len(text) == end - start or bool(remove_filler(text[start:end])))
    )


def _list_proper_nouns(text: str) -> list[str]:
    """Chinese words that jieba's dictionary lacks or marks as names."""
    words = [word for word in segment(text) if len(word) > 1 and has_han(word)][-_MAX_KEYWORDS:]
    return [word for word in words if not jieba_tokenizer().FREQ.get(word) or is_proper_noun(word)]


def _last_word(text: str, tags: Sequence[str]) -> str:
    if not has_han(text[-1:]):
        return ""
    word, tag = tag_words(text[-12:])[-1]
    return word if tag in tags and len(word) > 1 else ""


def _first_noun(text: str) -> str:
    if not has_han(text[:1]):
        return ""
    word, tag = tag_words(text[:12])[0]
    return word if tag.startswith("n") and len(word) > 1 else ""
