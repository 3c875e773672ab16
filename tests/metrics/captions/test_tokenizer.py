import gzip
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rprec.metrics.captions import tokenize
from rprec.metrics.captions.encoding import encode

UNCHANGED = "t-shirt 3.5 1,000 10:30 2x4 and/or o'clock dog.a <unk> !! café"
ODD_TEXTS = """
It was plan B. The dog had plan b. in mind
Bus No. 5 and no. five, fig.3 or the fig. tree
A dog., a cat.; etc., e.g., i.e. Ph.D. vs. a.m. p.m etc.a
She's sure they'll say "we've won't" and ‘isn’t’ or “DOG’S” shouldn't've
rock'n'roll 'til the '90s, y'all 'em ma'am O'Neil d'oeuvres 'sam' 'tis c'mon
$5.00 US$5 £5 €5 5¢ #5 #hash @user a@b.com 5°C ½ m² © ™ … a—b • 5'10"
-5 +5 5-6 a--b a-----b a_b _a *a* ** a=b A+B C++ R&B M&M's a&amp;b &quot;x&quot; &lt;
3.5mm 3.5-inch 1,000-pound 1.2.3 .5 1-1/2 1/2/2003 24/7 a/b/c/d w/o b/w x.y-z
2 3/4in of rain, call (555) 123-4567 or 555 123 4567
see http://example.com/b?c=d. or www.example.com and 1.jpg
:) :-( ;) :D ^_^ <3 </s> <a href="x"> <|endoftext|> [UNK] <<a>>
Wash. wash. Mass. mass. St.Louis U.S.-made anti-U.S. Jan.5 Mr. mt. lbs.
naïve ÀB привет, мир. γειά 안녕 하세요. नमस्ते a😀b ❤️ so\xadft
""".strip().splitlines()
# Pieces that, put together at random, reach every rule that looks across a space.
FRAGMENTS = [
    *"aB51/.,'<>()-&=\"é狗",
    *" " * 6,
    "\xa0",
    "\r",
    "No.",
    "The",
    "etc.",
    "555",
    "1/2",
    "n't",
    "<a",
    "x.",
]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("(red) [big] {old}", "-lrb- red -rrb- -lsb- big -rsb- -lcb- old -rcb-"),
        ("doesn't can't man's dogs' cannot gonna", "does n't ca n't man 's dogs can not gon na"),
        (UNCHANGED, UNCHANGED),
        ("3:00pm 50% w/", "3:00 pm 50 % w /"),
        ("AT&T at&t &amp;", "at&t at & t &"),
        ("St. Ave. U.S.", "st. ave. u.s."),
        ("1 1/2", "1\xa01/2"),
        ('"A dog," he said -- twice... why? Go!', "a dog he said twice why go"),
        ("Plan B. The end of plan B. is near", "plan b the end of plan b. is near"),
        ("No. 5 says no.", "no. 5 says no"),
        ("a\rb\nc\u2028d\x0be\x85f", "a b c d e f"),
        ("一只狗，在跑。", "一 只 狗 在 跑"),
        ("「犬」がボール、iPhone手机（新）！", "犬 が ボ ー ル iphone 手 机 新"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split(" ")


@pytest.mark.parametrize("text", ["", " \n", "... , ! ''", "\0"])
def test_text_without_tokens(text):
    assert tokenize(text) == []


@pytest.mark.parametrize("unit", ["a", "1", "A", "a,", "a.", "a-", "a'", "1.", "<a ", "a@", "é/", "www.", "%"])
def test_a_very_long_word_loses_no_letter_or_digit(unit):
    text = unit * (20_000 // len(unit)) + "(<@$-/&'."
    assert sum(map(str.isalnum, "".join(tokenize(text)))) == sum(map(str.isalnum, text)) + len("lrb")


def tokenize_in_bulk(texts):
    with ThreadPoolExecutor(2) as pool:
        return list(encode(pa.array(texts), pool).to_tokens())


def test_bulk_tokens_are_those_of_each_text_alone():
    rng = random.Random(0)
    texts = ["".join(rng.choices(FRAGMENTS, k=rng.randrange(12))) for _ in range(10_000)]
    texts += [*ODD_TEXTS, "plan B.", "The end 1", "1/2 of it"]
    assert tokenize_in_bulk(texts) == [tokenize(text) for text in texts]


@given(st.lists(st.text(), min_size=1))
def test_any_text_is_tokenized(texts):
    tokenized = tokenize_in_bulk(texts)
    assert tokenized == [tokenize(text) for text in texts]
    assert all(token.splitlines() == [token] and " " not in token for tokens in tokenized for token in tokens)


def test_odd_texts_agree_with_java(java_tokenize):
    assert [tokenize(text) for text in ODD_TEXTS] == java_tokenize(ODD_TEXTS)


def compute_agreement(texts, expected):
    return sum(ours == theirs for ours, theirs in zip(tokenize_in_bulk(texts), expected, strict=True)) / len(texts)


def test_agreement_on_hard_captions(real_data):
    rows = map(json.loads, (real_data / "coco_karpathy/ptb_tokens.jsonl").read_bytes().splitlines())
    texts, expected = zip(*((row["raw"], row["ptb"].split(" ")) for row in rows), strict=True)
    assert compute_agreement(texts, expected) >= 0.98


@pytest.mark.parametrize(
    ("file", "texts_of"),
    [
        ("coco_val2017/captions_val2017.json", lambda data: [row["caption"] for row in data["annotations"]]),
        ("other_layouts/rsitmd_test.json", lambda data: [text for row in data for text in row["caption"]]),
        ("vqav2/questions.json.gz", lambda data: [row["question"] for row in data["questions"]]),
        ("docvqa/annotations.json", lambda data: [text for row in data["data"] for text in row["answers"]]),
    ],
    ids=["coco", "rsitmd", "vqav2", "docvqa"],
)
def test_agreement_with_java(real_data, java_tokenize, file, texts_of):
    content = (real_data / file).read_bytes()
    texts = texts_of(json.loads(gzip.decompress(content) if file.endswith(".gz") else content))
    assert compute_agreement(texts, java_tokenize(texts)) >= 0.9995
