def entry(filename, split, **folder):
    sentences = [{"tokens": ["a", "cat"], "raw": "A cat.", "imgid": 0, "sentid": 0}]
    return {"filename": filename, "split": split, "sentences": sentences, **folder}


COCO = {
    "dataset": "coco",
    "images": [
        entry("a.jpg", "train", filepath="train2014"),
        entry("b.jpg", "restval", filepath="val2014"),
        entry("c.jpg", "val", filepath="val2014"),
        entry("d.jpg", "test", filepath="val2014"),
    ],
}
FLICKR8K = {"dataset": "flickr8k", "images": [entry("e.jpg", "val")]}


def test_coco_s_splits_win_over_the_official_ones_and_restval_is_train(write, listed):
    write("dataset_coco.json", COCO)
    write("annotations/captions_val2014.json", {"images": [], "annotations": []})
    assert set(listed("train")) == {"train2014/a.jpg", "val2014/b.jpg"}
    assert listed("dev") == {"val2014/c.jpg": ("A cat.",)}
    assert set(listed("test")) == {"val2014/d.jpg"}


def test_the_photos_choose_between_the_files_of_the_zip(write, listed):
    write("dataset_coco.json", COCO)
    write("dataset_flickr8k.json", FLICKR8K)
    write("Flicker8k_Dataset/e.jpg")
    assert listed("dev") == {"Flicker8k_Dataset/e.jpg": ("A cat.",)}
    write("val2014/c.jpg")
    assert set(listed("dev")) == {"val2014/c.jpg"}
