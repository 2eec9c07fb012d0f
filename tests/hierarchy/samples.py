"""Small files, laid out as their publishers lay theirs out, and the tree in each.

A tree is written by its labels, as ``root(child(grandchild), child)``. Where a file names nodes by ids, some are given.
"""

import json
from typing import NamedTuple


class Sample(NamedTuple):
    text: str
    tree: str
    names: tuple[str, ...] = ()  # some that it must have
    warning: str = ""  # a pattern for the only one


def drawn(tree):
    """A hierarchy as the samples write it, with siblings sorted. A node with two parents is written under each."""
    children = {node: [] for node in range(len(tree))}
    for child, parent in tree.edges.tolist():
        children[parent].append(child)

    def draw(nodes):
        return ", ".join(sorted(tree.labels[n] + (f"({draw(children[n])})" if children[n] else "") for n in nodes))

    return draw([node for node in children if tree.depth[node] == 0])


SHOP = "Shop(Paint, Tools(Drill, Saw))"
NESTED = {"name": "Shop", "children": [{"name": "Tools", "children": [{"name": "Saw"}, {"name": "Drill"}]}]}
NESTED["children"].append({"name": "Paint", "size": 5})
PAIRS = [("Tools", "Shop"), ("Paint", "Shop"), ("Saw", "Tools"), ("Drill", "Tools")]
RECORDS = [
    {"id": 1, "name": "Shop"},
    {"id": 2, "name": "Tools", "parent": 1},
    {"id": 3, "name": "Paint", "parent": 1},
    {"id": 4, "name": "Saw", "parent": 2},
    {"id": 5, "name": "Drill", "parent": 2},
]
_ROWS = "Tools,Shop\nPaint,Shop\nSaw,Tools\nDrill,Tools\n"
_NODES = "1,Shop,\n2,Tools,1\n3,Paint,1\n4,Saw,2\n5,Drill,2\n"

PARENT_COLUMNS = {
    **{
        header: Sample(f"{header}\n{_ROWS}", SHOP)
        for header in (
            *("child_name,parent_name", "ChildSKU,ParentSKU", "taxon,parent_taxon", "subclass,superclass", "from,to"),
            *("hyponym,hypernym", "term,broader", "name,supervisor", "sku,parent", "Employee,Reports To"),
            *("product,category", "Source,Target", "node,is_a", "child,parent,"),
        )
    },
    **{
        header: Sample(f"{header}\n{_NODES}", SHOP, ("4",))
        for header in (
            *("Unique ID,Name,Parent", "id,label,subTypeOf", "id,name,pid", "id_category,name,id_parent"),
            *("taxonID,scientificName,parentNameUsageID", "tax_id,name,parent_tax_id", "Nr,Title EN,Parent"),
        )
    },
    "first row like a header": Sample(
        "supermarket,category\nbakery,shop\nshop,category\n", "category(shop(bakery), supermarket)"
    ),
    "first row like child,parent": Sample(
        "childcare,parenting\nparenting,family\nmarriage,family\n", "family(marriage, parenting(childcare))"
    ),
    "first row with one ending": Sample(
        "childhood,parenthood\nparenthood,life\nwork,life\n", "life(parenthood(childhood), work)"
    ),
    "ImageNet is_a": Sample("n02 n01\nn03 n01\nn04 n02\n", "n01(n02(n04), n03)"),
    "pairs of addresses": Sample("/m/a\t/m/r\n/m/b\t/m/r\n/m/c\t/m/r\n", "/m/r(/m/a, /m/b, /m/c)"),
    "pairs of codes": Sample("1.1,1\n1.2,1\n1.1.1,1.1\n1.1.2,1.1\n", "1(1.1(1.1.1, 1.1.2), 1.2)"),
    "pairs with notes": Sample("a1,a,one\na11,a1,two\na12,a1,three\n", "a(a1(a11, a12))"),
    "pairs with aligned numbers": Sample(" 10 0\n  2 0\n100 2\n  3 2\n", "0(10, 2(100, 3))"),
    "NULL as a parent": Sample(f"child,parent\nShop,NULL\n{_ROWS}", SHOP, warning="'NULL'.*--keep-na"),
    "a dump's NULL": Sample("Shop\t\\N\n" + _ROWS.replace(",", "\t"), SHOP, warning="--keep-na"),
    "NA as a place": Sample("US,NA\nCanada,NA\nFrance,EU\nSpain,EU\n", "EU(France, Spain), NA(Canada, US)"),
    "R's write.table": Sample('"child"\t"parent"\n"1"\t"b"\t"a"\n"2"\t"c"\t"a"\n', "a(b, c)"),
    "Markdown table": Sample("| child | parent |\n|---|---|\n| b | a |\n| c | a |\n", "a(b, c)"),
    "a line break in a note": Sample('id,parent_id,name,note\n1,,A,"one\ntwo, three"\n2,1,B,\n3,1,C,\n', "A(B, C)"),
    "parents by name": Sample("id,name,parent\n1,A,\n2,B,A\n3,X,A\n4,C,B\n5,X,B\n", "A(B(C, X), X)", ("3", "5")),
    "labels of both ends": Sample("child_id,child_name,parent_id,parent_name\n2,B,1,A\n3,C,1,A\n", "A(B, C)", ("1",)),
    "unknown titles": Sample("Kennung,Bezeichnung,Oberbegriff\nk1,A,\nk2,B,k1\nk3,C,k1\n", "A(B, C)"),
    "two columns of parents": Sample(
        "child,parent1,parent2\ndog,mammal,pet\nwolf,mammal,\ncat,pet,\n",
        "mammal(dog, wolf), pet(cat, dog)",
        warning="--parent parent1",
    ),
    "IAB content": Sample(
        "Relational ID System\t\t\tContent Taxonomy\t\nUnique ID\tParent\tName\tTier 1\tTier 2\n"
        "1\t\tCars\tCars\t\n2\t1\tVans\tCars\tVans\nJLBCU7\t1\tTaxis\tCars\tTaxis\n9\t\tPolitics\tPolitics\t\n",
        "Cars(Taxis, Vans), Politics",
        ("JLBCU7",),
        warning="'9' has no link and stays as a root.*--drop-unlinked",
    ),
    "IAB audience": Sample(
        "\tUnique ID\tParent ID\tCondensed Name (1st, 2nd, Last Tier)\tTier 1\tTier 2\tTier 3\n"
        "\t1\t\tPeople\tPeople\t\t\n\t2\t1\tPeople | Age\tPeople\tAge\t\n\t3\t2\t18-20 |\tPeople\tAge\t18-20\n",
        "People(Age(18-20))",
        ("3",),
    ),
    "BioPortal": Sample(
        "Class ID,Preferred Label,Synonyms,Definitions,Obsolete,Parents\n"
        "http://x/v,vehicle,,Moves,false,http://x/Thing\nhttp://x/c,car,auto|motor,,false,http://x/v\n"
        "http://x/b,boat,,,false,http://x/v\nhttp://x/a,amphibian,,,false,http://x/c|http://x/b\n",
        "http://x/Thing(vehicle(boat(amphibian), car(amphibian)))",
    ),
    "schema.org": Sample(
        '"id","label","comment","subTypeOf","subTypes"\n"s:T","Thing","All.","","s:O, s:P"\n'
        '"s:O","Org","A firm.\n\nOr, say, a club.","s:T","s:L"\n"s:P","Place","","s:T","s:L"\n'
        '"s:L","Shop","","s:O, s:P",""\n',
        "Thing(Org(Shop), Place(Shop))",
    ),
    "Harmonized System": Sample(
        'section,hscode,description,parent,level\nI,01,Animals; live,TOTAL,2\nI,0101,"Horses, asses",01,4\n'
        "I,010121,Pure-bred,0101,6\nI,010129,Other horses,0101,6\n",
        "TOTAL(Animals; live(Horses, asses(Other horses, Pure-bred)))",
        ("010121",),
    ),
    "lists of children": Sample("id,children\nShop,Tools|Paint\nTools,Saw|Drill\n", SHOP),
    "a parent and its children": Sample('parent,children\nShop,"Tools, Paint"\nTools,"Saw, Drill"\n', SHOP),
    "lists as pandas saves them": Sample("id,parents\na,[]\nb,['a']\nc,['a']\nd,\"['b', 'c']\"\n", "a(b(d), c(d))"),
}

CODES = {
    "NAICS": Sample(
        "Seq. No.,2022 NAICS US   Code,2022 NAICS US Title\n,,\n1,11,Farming\n2,111,Crops\n3,1111,Grain\n"
        '4,31-33,Making\n5,311,Food\n6,3111,Feed\n7,321,"Wood, cork"\n',
        "Farming(Crops(Grain)), Making(Food(Feed), Wood, cork)",
        ("31-33",),
    ),
    "COFOG": Sample(
        "Code,Description,ExplanatoryNote\n01,Public,\n01.1,Organs,\n01.1.1,Executive,Runs\n10,Social,\n10.1,Sick,\n",
        "Public(Organs(Executive)), Social(Sick)",
    ),
    "ICD-10": Sample(
        "A00-A09\tGut\nA00\tCholera\nA00.0\tClassical\nA01\tTyphoid\nA01.0\tFever\nA01.00\tUnspecified\nA01.01\tBrain\n",
        "Gut(Cholera(Classical), Typhoid(Fever(Brain, Unspecified)))",
    ),
    "ICD-10 in lines": Sample(
        "A00     Cholera\nA000    Classical, biovar cholerae\nA001    El Tor\nA01     Typhoid\nA010    Typhoid fever\n",
        "Cholera(Classical, biovar cholerae, El Tor), Typhoid(Typhoid fever)",
    ),
    "ISCO, level by level": Sample(
        "Level,ISCO 08 Code,Title EN,Definition\n1,1,Managers,\n1,2,Experts,\n2,11,Chiefs,\n2,21,Science,\n"
        "3,111,Legislators,Make laws\n",
        "Experts(Science), Managers(Chiefs(Legislators))",
    ),
    "ISIC's sections": Sample(
        '"Code","Description"\n"A","Farming"\n"01","Crops"\n"011","Annual"\n"B","Mining"\n"05","Coal"\n"051","Hard"\n',
        "Farming(Crops(Annual)), Mining(Coal(Hard))",
    ),
    "NACE": Sample(
        "10;Food\n10.1;Meat\n10.11;Beef\n10.12;Poultry\n10.2;Fish\n10.20;Cod\n10.9;Feed\n",
        "Food(Feed, Fish(Cod), Meat(Beef, Poultry))",
    ),
    "numbered as a book": Sample(
        "1. A\n1.1. B\n1.2. C\n1.10. D\n1.10.1. E\n2. F\n2.1. G\n10. H\n10.1. I\n", "A(B, C, D(E)), F(G), H(I)"
    ),
    "MeSH": Sample(
        "Body Regions;A01\nBreast;A01.236\nGlands, Human;A01.236.249\nNipples;A01.236.500\n",
        "Body Regions(Breast(Glands, Human, Nipples))",
        ("A01.236",),
    ),
    "CPV": Sample(
        "CODE,DE,EN\n03000000-1,Agrar,Farming\n03100000-2,Garten,Garden\n03110000-5,Frucht,Crops\n"
        "03111000-2,Saat,Seeds\n30000000-9,Büro,Office\n30100000-0,Gerät,Machines\n31000000-6,Strom,Power\n"
        "31100000-7,Motor,Motors\n",
        "Farming(Garden(Crops(Seeds))), Office(Machines), Power(Motors)",
    ),
    "UNSPSC's codes": Sample(
        "10000000,Live\n10100000,Animals\n10101500,Stock\n10101510,Goats\n10101511,Asses\n10110000,Pets\n"
        "11000000,Ores\n11100000,Minerals\n",
        "Live(Animals(Stock(Asses, Goats)), Pets), Ores(Minerals)",
    ),
    "SOC": Sample(
        "11-0000,Management\n11-1000,Top\n11-1010,Chiefs\n11-1011,Chief\n11-2000,Sales\n",
        "Management(Sales, Top(Chiefs(Chief)))",
    ),
    "accounts": Sample(
        "code,name\n1000,Assets\n1100,Cash\n1110,Till\n2000,Debts\n2100,Loans\n",
        "Assets(Cash(Till)), Debts(Loans)",
        warning="padded with zeros.*--format codes",
    ),
    "ATC": Sample("A,Gut\nA01,Mouth\nA01A,Teeth\nB,Blood\nB01,Clots\n", "Blood(Clots), Gut(Mouth(Teeth))"),
    "a title that names children": Sample(
        "code,title\n1,Books\n1.1,Children\n1.2,Parents\n", "Books(Children, Parents)"
    ),
    "letters and digits": Sample(
        'K1,"Kitchen"\nK10,"Pans"\nK101,"Woks"\nK11,"Knives"\n', "Kitchen(Knives, Pans(Woks))"
    ),
}

_PATHS = "Shop > Tools > Saw\nShop > Tools > Drill\nShop > Paint\n"
PATHS_AND_LEVELS = {
    **{
        f"joined by {joint}": Sample(_PATHS.replace(" > ", joint), SHOP, ("Shop > Paint",))
        for joint in ("/", " / ", "\\", " » ", "::", " -> ", ">")
    },
    "Google": Sample(
        "# Version: 2021\n1 - Pets\n3237 - Pets > Live, small\n2 - Pets > Food\n", "Pets(Food, Live, small)"
    ),
    "Shopify": Sample(
        "# Format: {GID} : {Ancestor name} > ...\n\ngid://shopify/T/ap   : Pets\ngid://shopify/T/ap-1 : Pets > Live\n",
        "Pets(Live)",
        ("gid://shopify/T/ap-1",),
    ),
    "leading slashes": Sample("/Arts/Film, TV\n/Arts/Music\n/Arts/Music/Jazz\n", "Arts(Film, TV, Music(Jazz))"),
    "two words in each": Sample("Tools/Hand saws\nTools/Claw hammers\n", "Tools(Claw hammers, Hand saws)"),
    "mixed spacing": Sample("Shop > Tools > Saw\nShop>Tools>Drill\nShop > Paint\n", SHOP),
    "a title over the lines": Sample(f"Category\n{_PATHS}", SHOP),
    "d3's flare.csv": Sample(
        "id,value\nShop,\nShop.Tools,\nShop.Tools.Saw,3\nShop.Tools.Drill,4\nShop.Paint,5\n", SHOP
    ),
    "products and their paths": Sample(
        "product,category\nJigsaw,Tools > Saws\nCompost,Garden > Soil\nTenon saw,Tools > Saws\n",
        "Garden(Soil), Tools(Saws)",
        ("Tools > Saws",),
    ),
    "slashes in a column": Sample("title,category,price\nx,A/B,1\ny,A/C,2\nz,A/B/D,3\n", "A(B(D), C)"),
    "paths and counts": Sample(_PATHS.replace("\n", ",12\n"), SHOP),
    "ids of items": Sample(
        "id,path\n1,A > B\n2,A > B\n3,A > C\n4,A > C\n", "A(B, C)", ("A > B",), warning="items.*--child id"
    ),
    "a childless top": Sample(
        "level 1,level 2\nTools,Saws\nGift cards,\n", "Gift cards, Tools(Saws)", warning="line 3.*--drop-unlinked"
    ),
    "NA in ranks": Sample(
        "kingdom,phylum,class\nAnimalia,Chordata,Aves\nAnimalia,Mollusca,NA\n",
        "Animalia(Chordata(Aves), Mollusca)",
        warning="line 3: 'NA'.*--keep-na",
    ),
    "ranks between the main ones": Sample(
        "order,superfamily,family,subfamily,genus\nCarnivora,Feloidea,Felidae,Felinae,Felis\n",
        "Carnivora(Feloidea(Felidae(Felinae(Felis))))",
        warning="--levels order,family,genus",
    ),
    "UNSPSC's levels": Sample(
        "Segment,Segment Title,Family,Family Title,Class,Class Title,Commodity,Commodity Title\n"
        "10,Live,1010,Animals,101015,Stock,10101501,Cats\n10,Live,1010,Animals,101015,Stock,10101502,Dogs\n",
        "Live(Animals(Stock(Cats, Dogs)))",
        ("10101502",),
    ),
    "a lowest level without a known title": Sample(
        "category,subcategory,product\nTools,Saws,Jigsaw\nTools,Saws,Hand saw\n",
        "Tools(Saws)",
        warning="--levels category,subcategory,product",
    ),
}

OUTLINES = {
    "spaces": Sample("Shop\n  Tools\n    Saw\n    Drill\n  Paint\n", SHOP, ("Shop > Paint",)),
    "tabs": Sample("Shop\n\tTools\n\t\tSaw\n\t\tDrill\n\tPaint\n", SHOP, ("Shop > Paint",)),
    "dashes": Sample("Shop\n-- Tools\n---- Saw\n---- Drill\n-- Paint\n", SHOP),
    "tight dashes": Sample("Shop\n-Tools\n--Saw\n--Drill\n-Paint\n", SHOP),
    "WordPress": Sample("Shop\n— Tools\n— — Saw\n— — Drill\n— Paint\n", SHOP),
    "bullets": Sample("- Shop\n  * Tools\n    - Saw\n    - Drill\n  * Paint\n", SHOP),
    "numbers": Sample("1. Shop\n   9. Tools\n      1. Saw\n      2. Drill\n   10. Paint\n", SHOP),
    "headings": Sample("# Shop\n\n## Tools\n- Saw\n- Drill\n\n## Paint\n", SHOP),
    "tree": Sample(
        "Shop\n├── Tools\n│\xa0\xa0 ├── Saw\n│\xa0\xa0 └── Drill\n└── Paint\n\n2 directories, 3 files\n", SHOP
    ),
    "tree in ASCII": Sample("Shop\n|-- Paint\n`-- Tools\n    |-- Saw\n    `-- Drill\n", SHOP),
    "tree on Windows": Sample("Shop\n├───Tools\n│   ├───Saw\n│   └───Drill\n└───Paint\n", SHOP),
    "links in a fence": Sample("```md\n- **Shop**\n  - [Tools](#a)\n    - Saw\n    - Drill\n  - Paint\n```\n", SHOP),
    "colons": Sample("Shop:\n  Tools:\n    - Saw\n    - Drill\n  Paint:\n", SHOP),
    "two words in each": Sample("All pets\n  Guide dog\n  House cat\n", "All pets(Guide dog, House cat)"),
    "commas in names": Sample("Food\n  Nuts, dried\n  Tea\n    Green, loose\n", "Food(Nuts, dried, Tea(Green, loose))"),
    "a column of levels": Sample("level,name\n1,Shop\n2,Tools\n3,Saw\n3,Drill\n2,Paint\n", SHOP),
}

_DOCUMENTS = {
    "d3's flare": NESTED,
    "a list of roots": [NESTED],
    "unknown keys": json.loads(json.dumps(NESTED).replace("name", "Tag").replace("children", "Kinds")),
    "Open Images": json.loads(json.dumps(NESTED).replace("name", "LabelName").replace("children", "Subcategory")),
    "a key for each level": {
        "name": "Shop",
        "aisles": [{"name": "Tools", "shelves": [{"name": "Saw"}, {"name": "Drill"}]}, {"name": "Paint"}],
    },
    "nested with ids": {
        "id": 1,
        "text": "Shop",
        "nodes": [
            {"id": 2, "text": "Tools", "nodes": [{"id": 4, "text": "Saw"}, {"id": 5, "text": "Drill"}]},
            {"id": 3, "text": "Paint", "nodes": None},
        ],
    },
    "names as leaves": {"name": "Shop", "children": [{"name": "Tools", "children": ["Saw", "Drill"]}, "Paint"]},
    "wrapped": {"version": "2", "taxonomy": NESTED},
    "records": RECORDS,
    "wrapped records": {"count": 5, "results": RECORDS},
    "records by id": {str(r["id"]): {"name": r["name"], "parent": r.get("parent")} for r in RECORDS},
    "parents as records": [{**r, "parent": {"id": r["parent"]} if "parent" in r else None} for r in RECORDS],
    "AudioSet": [
        {"id": f"/m/{r['id']}", "name": r["name"], "description": "A sound.", "positive_examples": ["a", "b"]}
        | {"child_ids": [f"/m/{c['id']}" for c in RECORDS if c.get("parent") == r["id"]]}
        for r in RECORDS
    ],
    "Shopify's JSON": {
        "version": "2024",
        "verticals": [
            {
                "name": "Shop",
                "categories": [
                    {"id": r["id"], "name": r["name"], "parent_id": r.get("parent")}
                    | {"children": [{"id": c["id"], "name": c["name"]} for c in RECORDS if c.get("parent") == r["id"]]}
                    for r in RECORDS
                ],
            }
        ],
    },
    "names as keys": {"Shop": {"Tools": ["Saw", "Drill"], "Paint": {}}},
    "names as keys, with null": {"Shop": {"Tools": {"Saw": None, "Drill": None}, "Paint": []}},
    "keys with records": {"Shop": {"description": "All", "children": {"Tools": ["Saw", "Drill"], "Paint": {}}}},
    "each parent's children": {"Shop": ["Tools", "Paint"], "Tools": ["Saw", "Drill"], "Paint": []},
    "each child's parent": dict(PAIRS),
    "each code's title": {"1": "Shop", "1.1": "Tools", "1.1.1": "Saw", "1.1.2": "Drill", "1.2": "Paint"},
    "columns": {"child": [child for child, _ in PAIRS], "parent": [parent for _, parent in PAIRS]},
    "paths": _PATHS.splitlines(),
    "pairs": PAIRS,
    "nodes and links": {
        "directed": True,
        "nodes": [{"id": r["id"], "name": r["name"]} for r in RECORDS],
        "links": [{"source": r["id"], "target": r["parent"]} for r in RECORDS[1:]],
    },
}
JSON = {name: Sample(json.dumps(document, indent=1), SHOP) for name, document in _DOCUMENTS.items()}
JSON["lines"] = Sample("\n".join(map(json.dumps, RECORDS)), SHOP)

GROUPS = {"parents": PARENT_COLUMNS, "codes": CODES, "paths": PATHS_AND_LEVELS, "outline": OUTLINES, "JSON": JSON}
SAMPLES = {f"{group}: {name}": sample for group, samples in GROUPS.items() for name, sample in samples.items()}
