"""What `best` must know of languages: the words that carry no subject, and the endings that a word may change.

The site's index carries `tables()` to the browser.
"""

from functools import cache
from typing import NamedTuple

from exporter.search.words import rough

_STOP_WORDS = {
    "en": """a about after again all also am an and any anything are as at be because been before being both but by can
        could d did didn do does doesn doing don done for from get gets got had has have he her here him his how i if in
        instead into is isn it its just let ll m me my no nor not of off on once only or other our out rather re s she
        should so some such t than that the their them then there these they this those to too up us ve very was we were
        what when where whether which while who why will with would you your
        between each ever every decide decided discuss discussed happen happened happens remember solve solved""",
    "de": """aber als am an auch auf aus bei beim bin bis da damit das dass dem den der des die diese dieser dieses doch
        du durch ein eine einem einen einer eines er es für gab gibt hab habe haben hat hatte hatten ich ihr im in ist
        kann kein keine man mein meine mich mir mit nach nicht noch nur ob oder schon sein sich sie sind so um und uns
        unser unsere vom von vor wann war waren warum was weil welche welcher welches wenn wer werden weshalb wie wieso
        wir wird wo wurde wurden zu zum zur über""",
    "es": """a al como con cual cuando de del donde el ella en era es esa ese eso esta estaba este esto fue ha había han
        hay he hemos hice hicimos la las le lo los me mi mis más no nos nuestra nuestro o para pero por porque que quien
        se ser si sin sobre son su sus un una y ya yo""",
    "fr": """a ai au aux avait avec avons c ce ces cette comment d dans de des du elle en est et était été fait il ils j
        je l la le les leur lors ma mais me mes mon n ne nos notre nous on ont ou par pas plus pour pourquoi qu quand
        que quel quelle qui quoi s sa sans se ses si son sont sur t un une vous y""",
    "it": """a abbiamo ai al alla che chi ci come con cosa da dal dei del della delle di dove e era gli ha hanno ho i il
        in io l la le lo ma mi mia mio nel nella noi non o per perché quale quando questa questo se si sono stato su sul
        un una uno""",
    "nl": """aan als bij dan dat de deze die dit door een en er had heb hebben heeft het hoe ik in is je maar met mijn
        naar niet of om ons onze op over te toen uit van voor waar waarom wanneer was wat we welke werd wij zijn""",
    "pl": """a ale co czemu czy dla dlaczego do gdzie i ja jak jaki jest kiedy który mi my na nie o od po przez
        przy się są tak te ten to w we z za ze że był była było""",
    "pt": """a ao as com como da das de do dos e ela ele em era essa esse esta estava este eu fiz fizemos foi isso mas
        meu minha na nas no nos nossa nosso não o onde os ou para pela pelo por porque qual quando que se sem sobre são
        tem um uma""",
    "ru": """а без бы был была были было в во вы где да для до его если же за зачем и из или их к как какая какие какой
        когда кто ли мне мой мы на нам наш не нет но о об он она они от по после почему при с со так то у уже чем что
        чтобы это этот я""",
    "tr": "ama ben bir biz bu da de gibi hangi için ile ki mi mu nasıl ne neden nerede niye o ve veya zaman şu",
}
_ENDINGS = {
    "en": "ations ation ings ions ing ion ies ied ed es ly s",
    "de": "ungen ung en er es te e n t",
    "es": "aciones acion amos imos ados ando ado ada ido ar er ir as os a e o",
    "fr": "ements ement ees ons ent er ez ee e",
    "it": "azione iamo are ere ato ata ito a e i o",
    "nl": "ingen en de te e t",
    "pl": "lismy ami ach owi em om ow ie a e i u y",
    "pt": "acoes acao amos emos ado ada ido ar er ir as os a e o",
    "ru": "ами ями ого его ому или али ить ать ила ала ах ях ов ом ем ой ый ая ое ые ую ия ии ию ил ал а е и о у ы ь я",
    "tr": "leri lari ler lar den dan nin de da in i u",
}
_UNSPACED_STOP_WORDS = """
    为什么 為什麼 怎么样 怎么 怎麼 怎样 如何 什么 什麼 哪里 哪裡 哪儿 哪个 哪些 我们 我們 这个 這個 那个 那個 是否
    是不是 有没有 之前 上次 当时 时候 一下 可以 因为 已经 的 了 吗 嗎 呢 吧 是 在 我 你 把 被 和 请
    어떻게 어디서 어디 언제 무엇 우리 했나요 했습니까 했지 했어 나요 습니다 입니다 하는 에서 으로 왜 을 를 은 는 의 에
    ทำไม อย่างไร ยังไง ที่ไหน อะไร เรา ฉัน ของ และ ที่ การ ไหม"""


class Tables(NamedTuple):
    """In the form that terms have."""

    stop_words: dict[str, list[str]]
    endings: dict[str, list[str]]
    unspaced: str
    """A regular expression. Japanese writes its grammar in hiragana."""


@cache
def tables() -> Tables:
    return Tables(
        {language: rough(words).split() for language, words in _STOP_WORDS.items()},
        {language: rough(endings).split() for language, endings in _ENDINGS.items()},
        "|".join([*_UNSPACED_STOP_WORDS.split(), "[\u3041-\u309f]"]),
    )


def languages_of(terms: list[str]) -> list[str]:
    """English always counts, and Russian, whose words are no other's. Another must show in two words of the query."""
    counts = {language: len(set(terms).intersection(words)) for language, words in tables().stop_words.items()}
    likeliest = max(counts, key=counts.__getitem__)
    return ["en", "ru", likeliest] if counts[likeliest] > 1 else ["en", "ru"]
