"""Corrections to the stop lists of stopwordsiso, some of which were compiled from word frequencies."""

from itertools import product

_RUSSIAN_ADJECTIVES = map(
    "".join,
    product(
        "нов лучш как так котор сам больш хорош прост перв главн полезн кажд друг люб полн последн".split(),
        "ый ий ой ая яя ое ее ые ие ого его ому ему ым им ом ем ей ую юю ых их ыми ими".split(),
    ),
)

# Entries that can be the subject of a title, and are therefore not treated as stop words.
CONTENT_WORDS = frozendict(
    de="""dasein ei ernst gott mann mensch menschen mittel ordnung recht rechte suche tag uhr zeit""",
    es="""acuerdo cuenta empleo estado estados pais poder tiempo trabajo valor verdad""",
    fr="""avions dos droite essai état été force mine mot parole pièce sein valeur voie""",
    it="""ansa città citta consiglio forza futuro gruppo mondo paese piedi stati stato tempo uomo vita""",
    ko="""시각 시간 아이 양자 전자""",
    pt="""apoio área caminho conselho corrente direita estado grupo obra poder povo rede sistema tempo trabalho valor
        verdade viagem""",
    ru="""белый вечер вода война глаз голова голос город дверь деньги дом дорога друг душа жена женщина жизнь земля
        книга комната лицо мать машина мир мира москва народ нога ночь отец плечо пол работа ребенок россия рука
        русский свет сила слово советский стол страна товарищ улица утро""",
    zh="""本地""",
)
# Missing function words, and the counterparts of the English title boilerplate and calendar words.
ADDED_WORDS = frozendict(
    de="""anleitung april august beste bester bestes dezember jahres einfach einfache einführung erklärt februar
        fürs gibts januar juli juni mai märz neu neuer neues november oktober september tipps vs""",
    es="""abril agosto consejos diciembre enero febrero guía año años inicio introducción julio junio marzo mayo mejores
        noviembre octubre septiembre""",
    fr="""accueil août astuces avril conseils savoir décembre faire faut février janvier juillet juin mai meilleur
        meilleure meilleures meilleurs nouvel nouvelle nouvelles novembre octobre septembre""",
    ko="""가이드 같은 관련 그것 대한 대해 되는 만드는 만들기 모든 방법 새로운 소개 아닌 없는 없다 위한 위해 이란
        이유 이제 무엇 무엇이 무엇을 무엇인가 있는 정리 좋은 통한 통해 하기 하는 한다 합니다""",
    ru="""августа апреля введение года годы декабря из-за из-под июля июня какую марта мая нужен нужна нужны ноября
        обзор октября руководство своем своём своим своими сентября советов советы способ способа способов стоит
        февраля начинающих части января """
    + " ".join(_RUSSIAN_ADJECTIVES),
    th="""วิธี วิธีการ เรื่อง แนะนำ""",
    uk="""або але без буде ваш від для до за зі його коли між на над не ні перед під після по при про та ти треба тут
        це цей через чи чому що щоб як яка яке які якщо із її їх""",
    zh="""一下 一次 一篇 不会 不能 入门 应该 指南 教程 是否 没有 笔记 详解 进行 需要 為什麼 什麼 怎麼 我們 你們 他們
        關於 對於 這個 這些 這樣 那個 一個 一種 沒有 因為 為了 還是 透過 通過 與 這 們 為 從 對 將 讓 嗎 會 個""",
)
# Stop words of another language that are common English words, and the reverse. They are evidence of neither.
ENGLISH_HOMOGRAPHS = frozenset(
    """ad ada aes ai air alias alt ant bad ban bank bar bare bat bell bet bin bio came can cap car care cat china ci co
    come comment con dan data design dice die dies dig dir dog dom don door dos drug due elf email era eu exact face
    fall fan far fast favor final fine fire font force fun gap gate general global go hat hit hop ide ie ii iii int io
    iso iv jam kit lang later lies link lite local logo mac man mat media meme men met min mind minimal mine miss mit
    mod mode multi multiple net non op opt os oss pad pan par pie plus possible pour pre press primer pro program pure
    quest rare recent relative sale sans save sea sed sell sense sent sex sin son sort state store sub sue suit sun
    super tag tale tar tie tom ton tons total unique unit usa van vi vice visa wake war word zen zero
    brief but case don four not or post see ten""".split()
)
