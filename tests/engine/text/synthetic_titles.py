"""Synthetic titles in several languages."""

_TITLES = {
    "en": """Why startups die|The art of war|A man and his dog|Cleaning up the bin directory|Red Hat buys Ansible
        Car insurance explained|AI safety research|Letters from a father to his son|Pour over coffee at home|Die Hard
        War games|Man bites dog|How to brew better coffee|What I learned from writing a compiler|Electric car sales
        Notes on the design of databases|A gentle introduction to type systems|Why is my bread so dense?
        Ten tips for remote teams|The history of the bicycle|Understanding memory barriers|Old habits die slowly
        Scaling Postgres with read replicas|Getting started with gardening|Generative AI startups|Black hat talks""",
    "de": """Warum die Bahn immer zu spät kommt|Wie man ein gutes Brot backt|Die besten Bücher des Jahres
        Ein Buch über das Wandern|Was Kinder aus Büchern lernen|Mit dem Fahrrad durch die Alpen|Die Katze schläft
        Fahrräder im Test: Das war der Sieger|Ich bin dann mal weg|Wer hat Angst vor der Inflation?
        Die Burg und ihre Geschichte|Bürger fordern mehr Radwege|Reis richtig kochen|Eine Reise nach Japan
        Ein Brief an den Vater|Das Gift der Eibe|Hilfe in der Not|Urlaub am See mit dem Kind|Regal an der Wand
        Docker und Kubernetes für Einsteiger|Datenschutz ist kein Luxus|Neue Regeln für Mieter ab Januar
        So funktioniert eine Wärmepumpe|Das Recht auf Reparatur|Brote aus Sauerteig|Wenn der Garten nicht wächst""",
    "fr": """Pourquoi les abeilles disparaissent|Comment faire son pain au levain|J'ai testé le vélo électrique
        Les meilleurs livres pour l'été|Un livre sur l'histoire de Paris|Le cheval dans la peinture|Le but du jeu
        Des chevaux et des hommes|Les réseaux sociaux sont-ils dangereux ?|Sécuriser son réseau à la maison
        Cuisson au four : ce qu'il faut savoir|Le don du sang en France|Car la vie est courte|La porte du jardin
        Le port de Marseille se transforme|Tout savoir sur les vélos pliants|Une recette de tarte aux pommes
        Dix recettes pour les enfants|Le rôle de l'État dans la crise|Apprendre Python avec des jeux
        Qu'est-ce que la sobriété numérique ?|Voyager en train sans se ruiner|La musique est partout""",
    "es": """Cómo hacer pan en casa|Los mejores libros del año|Un libro sobre el software libre|Qué es la inflación
        Las casas más antiguas de Madrid|El caso de las abejas perdidas|Por qué las ciudades necesitan árboles
        La ciudad de los quince minutos|Recetas fáciles para el verano|Una receta de tortilla con cebolla
        El futuro del trabajo en España|Todo lo que debes saber sobre las redes|La red eléctrica no da más
        Viajar en tren por Europa|Aprender a programar desde cero|El agua que no vemos|Historia de la guitarra
        Diez consejos para dormir mejor|La huerta en el balcón|Cuando los niños no quieren leer""",
    "ru": """Как выбрать книгу для ребёнка|Лучшие книги о войне|Что делать с книгами после переезда|Книга месяца
        Почему нейросети ошибаются|Нейросеть научилась играть в шахматы|Обзор новых нейросетей|Война и мир
        Docker и Kubernetes для начинающих|Как мы переехали на PostgreSQL|Работа в Москве: что нужно знать
        Рынок труда в России|Что будет с рынком жилья|Москва глазами туриста|Машинное обучение без математики
        Основы машинного обучения|Зачем врачам машинное обучение|Всё, что вы хотели знать о хлебе
        Хлеб на закваске своими руками|Деньги или время|Самые полезные советы по ремонту|Это не баг, а фича
        Web-сервер на Rust за один вечер|Когда ждать весну|Кто такие пчёлы-плотники|Россия в цифрах""",
    "ko": """커피를 집에서 내리는 방법|커피의 역사|좋은 커피는 무엇이 다른가|커피와 건강|자전거로 떠나는 제주도 여행
        자전거를 고르는 법|초보자를 위한 자전거 정비|고양이가 좋아하는 장난감|고양이를 위한 집|고양이 사료 추천
        고양 맛집 정리|전문가 인터뷰|전문 용어 사전|민주주의 위기|회의 없는 회사|사과 파이 만들기|고속도로 통행료
        React를 사용하는 이유|Python으로 배우는 통계|데이터베이스에서 인덱스는 어떻게 동작하는가|인덱스의 원리
        여행을 떠나기 전에|여행은 혼자서|디스플레이 기술 동향|그리고 아무도 없었다|서울에서 부산까지""",
    "zh": """为什么我们需要咖啡|如何在家里做咖啡|咖啡的历史和文化|关于摄影的一些思考|摄影的目的是什么|我的骑行日记
        骑行对于健康的好处|区块链技术的原理|区块链和金融|什么是区块链|机器人可以做什么|世界和平与经济发展
        如果你想学习围棋|围棋入门教程|我们如何使用数据库|数据库的索引为什么这么快|在北京生活是一种怎样的体验
        但是他们没有放弃烘焙|一个程序员的读书笔记|从零开始学习日语|这些电影值得一看|大模型的训练成本""",
    "th": """วิธีชงกาแฟที่บ้าน|ทำไมกาแฟถึงมีรสเปรี้ยว|ร้านอาหารและกาแฟในเชียงใหม่|การเมืองไทยหลังการเลือกตั้ง
        ปัญหาของการศึกษาในประเทศไทย|เที่ยวเชียงใหม่ด้วยจักรยาน|จักรยานสำหรับเด็ก|วิธีติดตั้งPythonบนคอมพิวเตอร์
        สูตรขนมปังง่ายๆ|น้ำท่วมที่กรุงเทพ|ดนตรีกับสุขภาพ|เกี่ยวกับหมากรุก|ทำอย่างไรให้สุขภาพดี|หนังสือที่ทุกคนควรอ่าน
        อะไรคือเศรษฐกิจพอเพียง|แมวและสุนัขอยู่ด้วยกันได้|ราคาทองคำวันนี้|การเมืองกับเศรษฐกิจ|ฟุตบอลสำหรับทุกคน""",
}
TITLES = {
    language: [title.strip() for line in text.splitlines() for title in line.split("|")]
    for language, text in _TITLES.items()
}
