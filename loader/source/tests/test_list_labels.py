"""A list gives the labels that its owner means, or an error that names the option for them."""

import pytest
from datasets_of import image, put, record, refusal, samples, write_records
from labels_of import check, listed, meaning, remarks

PLAIN_LISTS = {
    "a.jpg / b.jpg": "-1, -1",
    "cat/1.jpg / dog/1.png": "cat=0, dog=1",
    "cat/1 / dog/1": "cat=0, dog=1",
    "Image,Id / a.jpg,w_9 / b.jpg,w_1": "w_9=1, w_1=0",
    "image_id,label,fold / a.jpg,3,0 / b.jpg,1,1": "3, 1",
    "path,label,label_name / a.jpg,3,cat / b.jpg,1,dog": "3, 1",
    "id,path,age / 17,a.jpg,31 / 4,b.jpg,45": "31, 45",
    "path,url,age / a.jpg,x,31": "31",
    "path,y,fold / a.jpg,3,0": "3",
    "photo,id / a,7 / b,7": "7, 7",
    "0,a.jpg,5 / 1,b.jpg,5": "5, 5",
    ",0 / 0,a.jpg / 1,b.jpg": "-1, -1",
    "path,kind,split / a.jpg,cat,train / b.jpg,dog,train": "cat=0, dog=1",
    "path,label / a.jpg,train / b.jpg,test": "train=1, test=0",
    "path,ill / a.jpg,True / b.jpg,TRUE": "True=1, True=1",
    "path,ill / a.jpg,yes / b.jpg,no": "yes=1, no=0",
    "path,label / a.jpg,hot dog / b.jpg,dog / c.jpg,none": "hot dog=1, dog=0, none=2",
    'path,label / a.jpg,"tench, Tinca tinca"': "tench, Tinca tinca=0",
    "path,label / a.jpg,001 / b.jpg,010": "1, 10",
    "path;mass / a.jpg;1,5 / b.jpg;2,5": "1.5, 2.5",
    'path,mass / a.jpg,"1,05" / b.jpg,2': "1.05, 2",
    "label,id / 2,1 / 1,2": "2, 1",
    "id,diagnosis / 9,1 / 2,1 / 1,2": "!, 1, 2",
    "id,breed / gone,pug / a,boxer": "!, boxer=0",
    "gone,pug / a,boxer": "!, boxer=0",
    "gone,pug / 1,boxer / 2,pug": "!, boxer=0, pug=1",
    "gone / a / b": "!, -1, -1",
    "gone,1 / a,50 / b,51": "!, 50, 51",
    "Bild,Rasse / 1,pug": "pug=0",
    "colour,path / #f00,a.jpg / red,b.jpg / # x,c.jpg / #000,gone.jpg": "#f00=1, red=2, !",
    '"#f00",a.jpg / # red,b.jpg': "#f00=0",
    "sign,path,note / #,a.jpg, / #by hand, in May, twice / +,b.jpg,x": "#=0, +=1",
    "#path,label,fold / a.jpg,3,0": "3",
    "#,Bild,label,fold / 7,a.jpg,3,0": "3",
    '{"file": "a.jpg", "meta": {"age": 1.125}} / {"meta": {"age": 2}, "file": "b.jpg"}': "1.125, 2",
    '{"class": "a \\"b\\"", "md5": 18446744073709551615, "file": "a.jpg"}': 'a "b"=0',
}


@pytest.mark.parametrize("text", PLAIN_LISTS)
def test_a_list_with_one_meaning_needs_no_option(tmp_path, text):
    assert meaning(listed(tmp_path, text)) == PLAIN_LISTS[text]


DOUBTFUL_LISTS = {
    "image,x,y / a.jpg,0.25,0.75": (
        "several columns could be the label: x, y. Name one with --label",
        {"--label y": "0.75", "--label y,x": "0.75 0.25", "--label all": "0.25 0.75"},
    ),
    "Image,Id,fold / a.jpg,w,0": ("label: Id, fold", {"--label ID": "w=0", "--label none": "-1"}),
    "path,class id,labels / a.jpg,7,owl": ("class_id, labels", {"--label class_id": "7"}),
    "5,a.jpg,0 / 6,b.jpg,1": ("label: 1, 3", {"--label 1": "5, 6"}),
    "a.jpg cat 3 / b.jpg dog 4": ("label: 2, 3", {"--label 2": "cat=0, dog=1"}),
    "a Fiat 500 / b Fiat 600": ("--label :name", {"--label :name": "Fiat 500=0, Fiat 600=1"}),
    "#ID: 1:9 Class / #KIND: 1:Cat / a 7 8": ("label: 2, 3", {"--label 2": "7"}),
    "path,size / cat/1.jpg,2048": ("size may not be a label", {"--label folder": "cat=0"}),
    "2 / Bald Male / a.jpg -1 1 / b.jpg 1 1": ("label: Bald, Male", {"--label Bald": "-1, 1"}),
    "1 cat/1.jpg / 2 dog/1.png": (
        "column 1 may only number the rows",
        {"--label 1": "1, 2", "--label folder": "cat=0, dog=1"},
    ),
    "path,fold / a.jpg,0": ("column fold may not be a label", {"--label none": "-1"}),
    'path,labels / a.jpg,"1,3" / b.jpg,0 / c.jpg,': (
        '"1,3" could be a fraction or two classes. Say --label labels:number or',
        {"--label :multi": "0 1 0 1, 1 0 0 0, 0 0 0 0", "--label :number": "1.3, 0, nan"},
    ),
    "path;labels / a.jpg;1,2 / b.jpg;0,1": ("two classes", {"--label :multi": "0 1 1, 1 1 0"}),
    "path,labels / a.jpg,rust / b.jpg,scab rust / c.jpg,scab": (
        'line 3: the label "scab rust" may be several labels',
        {"--label :multi": "1 0, 1 1, 0 1", "--label :name": "rust=0, scab rust=2, scab=1"},
    ),
    "path,tags / a.jpg,haze road / b.jpg,clear": ("several", {"--label :multi": "0 1 1, 1 0 0"}),
    "path,found / a.jpg,No Finding / b.jpg,Mass|Edema": (
        "--label found:multi",
        {"--label found:multi --classes 'No Finding,Mass,Edema,Hernia'": "1 0 0 0, 0 1 1 0"},
    ),
    '{"file": "a.jpg", "box": [1, 0.5]}': ("may be several", {"--label box:number": "1 0.5"}),
    '{"file": "a.jpg", "has": ["x y", "z"]}': ("may be several", {"--label :multi": "1 1"}),
    "path,label / a.jpg,cat / b.jpg,NA / c.jpg,": (
        'line 3: b.jpg has no label: column label has "NA". Leave such rows out with --where',
        {"--where label!=NA": "cat=0"},
    ),
    "path,land / a.jpg,EU / b.jpg,NA": ('has "NA"', {"--label :name": "EU=0, NA=1"}),
    '{"file": "a.jpg", "y": 1} / {"file": "b.jpg", "y": null} / {"file": "c.jpg"}': (
        "line 2: b.jpg has no label",
        {"--label y:number": "1, nan, nan"},
    ),
    "path,label / a.jpg,1 / b.jpg,2 / c.jpg,A": (
        "--label label:name",
        {"--label :name": "1=0, 2=1, A=2", "--classes A,1,2": "1=1, 2=2, A=0"},
    ),
    "a.jpg\t007 / b.jpg\t7": ("would lose its zeros", {"--label :name": "007=0, 7=1"}),
    "path,fat / a.jpg,12% / b.jpg,5%": ("its unit", {"--label :name": "12%=0, 5%=1"}),
    "path,label,data set / a.jpg,cat,train / b.jpg,dog,Valid / c.jpg,owl,test": (
        "column data_set marks splits, which would be mixed. Choose one, as with --where data_set=",
        {
            "--where data_set=valid --classes cat,dog": "dog=1",
            "--where 3=train,test": "cat=0, owl=2",
        },
    ),
    "name,breed,is_valid / a.jpg,1,True / b.jpg,2,False": (
        "splits",
        {"--where is_valid=false": "2"},
    ),
    "path label split / a.jpg cat train / b.jpg dog val": (
        "splits",
        {"--where split=val": "dog=1"},
    ),
    "image,u,y,z / a.jpg,1,2,3": ("label: u, y, z", {"--label y": "2"}),
    'path,label / a.jpg,cat / b.jpg,"cat, dog"': ("several", {"--label :multi": "1 0, 1 1"}),
    "path,label,set / a.jpg,1,0 / b.jpg,2,1": ("column set marks", {"--where set=1": "2"}),
    "path,label,test / a.jpg,1,0 / b.jpg,2,1": ("column test marks", {"--where test=0": "1"}),
    "path,label,use / a.jpg,1,train / b.jpg,2,val / c.jpg,3,spare": (
        "marks",
        {"--where use=val": "2"},
    ),
    "path,y,split / a.jpg,b,Train. / b.jpg,,test / c.jpg,a,val": (
        "marks",
        {"--where split=train": "b=1"},
    ),
    "path,ill,split / a.jpg,,test / b.jpg,yes,val": ("marks", {"--where split=val": "yes=1"}),
    "path,label / a.jpg,pug / b.jpg,Pug.": (
        '"pug" and "Pug.", which may be one class',
        {"--label :name": "pug=1, Pug.=0"},
    ),
    "id,age / a,1 / b,2 / Total,3": ('line 4: "Total" is not the path', {}),
    "image,caption / a.jpg,Two dogs": ("holds captions", {"--label none": "-1"}),
    "a.jpg\ta child in a pink dress": ("holds captions", {"--label none": "-1"}),
}


@pytest.mark.parametrize("text", DOUBTFUL_LISTS)
def test_a_list_with_several_meanings_names_the_option(tmp_path, text):
    check(listed(tmp_path, text), *DOUBTFUL_LISTS[text])


@pytest.mark.parametrize("text", ["mask,image,label / a.jpg,b.jpg,4", "a.jpg b.jpg 4", "2,1,4"])
def test_of_two_images_in_a_row_one_is_chosen(tmp_path, text):
    path = listed(tmp_path, text)
    assert "both name images" in refusal(path)
    found = samples(path, "--where", "image=2", "--label", "3")
    assert [sample[:2] for sample in found] == [("1.jpg" if text[0] == "2" else "b.jpg", "4")]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--label breed", '"breed", which is no column. The columns are path, label, split'),
        ("--label path", "the images' own column"),
        ("--where split=valid", "no sample of"),
        ("--where split=train,valid", "has split=valid"),
        ("--where split=train --where fold=1", 'has no column "fold"'),
        ("--where split", "must be COLUMN=VALUE"),
        ("--where split=val --where label=cat", "no images that --where keeps"),
        ("--where split=val --classes cat", 'line 3: the label "dog" is not among --classes'),
        ("--classes cat,cat", 'names "cat" twice'),
    ],
)
def test_a_wrong_option_is_an_error(tmp_path, options, problem):
    path = listed(tmp_path, "path,label,split / a.jpg,cat,train / b.jpg,dog,val")
    assert problem in refusal(path, *options.split())


def test_classes_name_numbers_or_renumber_them(tmp_path):
    path = listed(tmp_path, "a.jpg,1.0 / b.jpg,2")
    assert meaning(path, "--classes x,y,z") == "y=1, z=2"
    assert meaning(path, "--classes 2,1") == "1=1, 2=0"
    assert "not among --classes" in refusal(path, "--classes", "x,y")
    write_records(tmp_path / "a.rec", [(0, record(1, image(0)))])
    assert meaning(tmp_path / "a.rec", "--classes x,y") == "y=1"
    assert "names only 1" in refusal(tmp_path / "a.rec", "--classes", "x")
    assert "do not apply" in refusal(tmp_path / "a.rec", "--label", "none")


def test_a_list_that_lacks_a_class_of_the_train_list_beside_it(tmp_path):
    listed(tmp_path, "a.jpg,bird / b.jpg,cat / c.jpg,dog").rename(tmp_path / "pets_train.csv")
    path = put(tmp_path / "pets_valid.csv", b"1.jpg,dog\n2.jpg,bird")
    settled = {"--classes bird,cat,dog": "dog=2, bird=0", "--label :name": "dog=1, bird=0"}
    check(path, 'no sample of the class "cat"', settled)
    assert meaning(put(path, b"1.jpg,cat\n2.jpg,bird")) == "cat=1, bird=0"


@pytest.mark.parametrize("row", ["a.jpg,n{}", "a.jpg,{}"])
def test_a_column_that_only_tells_the_rows_apart_is_no_label(tmp_path, row):
    rows = " / ".join(row.format(number) for number in range(20))
    assert "--label none" in refusal(listed(tmp_path, f"path,uid / {rows}"))
    assert len(samples(listed(tmp_path, f"path,label / {rows}"))) == 20


@pytest.mark.parametrize("row", ["a {}", "{} a.jpg", "a.jpg,{}"])
@pytest.mark.parametrize("step", [1, 7])
def test_nor_are_row_numbers_without_a_header_in_any_order(tmp_path, row, step):
    rows = [row.format(100 + number * step % 31) for number in range(12)]
    assert "may only number the rows" in refusal(listed(tmp_path, " / ".join(rows)))
    assert len(samples(listed(tmp_path, " / ".join(rows + rows[:1])))) == 13


def test_a_list_that_is_named_after_its_splits(tmp_path):
    path = listed(tmp_path, "a.jpg 0 / b.jpg 2").rename(tmp_path / "eval_partition.txt")
    check(path, "may not be a label", {"--label none --where 2=0": "-1", "--label 2": "0, 2"})
    assert meaning(path.rename(tmp_path / "train_split.txt")) == "0, 2"


@pytest.mark.parametrize("text", ["#f00,a.jpg / red,b.jpg", "red,b.jpg / #f00,a.jpg"])
def test_a_comment_that_may_be_a_sample_is_refused(tmp_path, text):
    assert "a sample whose first cell is #f00" in refusal(listed(tmp_path, text))


def test_a_numbered_row_may_be_commented_out(tmp_path):
    path = listed(tmp_path, "#3,a.jpg / 4,b.jpg / #5,c.jpg")
    assert meaning(path) == "4" and "(2, first a.jpg)" in remarks(path)
