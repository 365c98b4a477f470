import pytest
from playwright.sync_api import expect

from qacap.evaluation.results import SHIPPED_RESULTS, Difference, Results, Run, Slice, read_results
from qacap.metrics.intervals import Estimate
from qacap.models.checkpoint import DEFAULT_PAIR, find_checkpoint
from qacap.models.loading import fingerprint_of
from qacap.photos.noise import Noise
from qacap.ui.pages.results.curves import find_curves
from qacap.ui.pages.results.headline import any_headline, pair_headlines
from qacap.ui.pages.results.reliability import find_diagrams


def scored(gaps, photos=500, models=DEFAULT_PAIR, weights=fingerprint_of):
    """A result file, from each noise's difference: the second system minus the first."""
    slices = [
        Slice(
            noise=kind and Noise(kind),
            group="all",
            photos=photos,
            scores={model: {"cider": Estimate(40, 35, 45)} for model in models},
            cider_of_runs={},
            differences=[
                Difference(system=models[1], minus=models[0], scores={"cider": Estimate(*gap)})
            ],
        )
        for kind, gap in gaps.items()
    ]
    systems = {model: [Run(model=model, hash=weights(model))] for model in models}
    about = {"title": "", "data": "pets", "split": "test", "signature": "", "runtime": ""}
    return Results(**about, systems=systems, unreadable=[], slices=slices)


def test_the_headline_is_of_camera_damage_with_the_papers_noise_beside_it():
    clean_only = scored({None: (9, 8, 10)}, photos=900)
    fewer = scored({"camera": (30, 20, 40)}, photos=50)
    wanted = scored({None: (1, 0, 2), "random": (-0.5, -2, 1), "camera": (15.2, 11, 19.4)})
    headlines = pair_headlines([clean_only, fewer, wanted], DEFAULT_PAIR)
    assert [each.results for each in headlines] == [wanted, fewer, clean_only]
    assert headlines[0].question == "Is DualNet better than Baseline on photos with camera damage?"
    assert headlines[0].answer == (
        "Yes: on 500 pets test photos with camera damage, DualNet scores 15.2 CIDEr-D points "
        "above Baseline’s 40.0 (95% interval +11.0 to +19.4); with the paper’s noise, 0.5 below "
        "(-2.0 to +1.0)."
    )


def test_blind_peoples_own_photos_come_first_whatever_they_show():
    real = scored({"camera": (9, 4, 14), None: (-1, -5, 3)}, photos=250)
    real.slices.append(real.slices[-1].model_copy(update={"group": "easy"}))
    first, _ = pair_headlines([scored({"camera": (18, 13, 23)}), real], DEFAULT_PAIR)
    assert first.question == "Is DualNet better than Baseline on blind people’s own photos?"
    assert first.answer == (
        "Not measurably: on 250 test photos that blind people took, DualNet scores 1.0 CIDEr-D "
        "points below Baseline’s 40.0 (95% interval -5.0 to +3.0); with camera damage, 9.0 above "
        "(+4.0 to +14.0)."
    )


@pytest.mark.parametrize(
    ("gap", "options", "start"),
    [
        ((4, -1, 9), {}, "Not measurably:"),
        ((-4, -7, -1), {}, "No:"),
        ((4, 1, 7), {"models": DEFAULT_PAIR[::-1]}, "No:"),
        ((4, 1, 7), {"photos": 3}, "Only 3 photo(s)"),
    ],
)
def test_the_headline_claims_no_more_than_the_interval_allows(gap, options, start):
    (headline,) = pair_headlines([scored({"camera": gap}, **options)], DEFAULT_PAIR)
    assert headline.answer.startswith(start)


def test_scores_of_other_weights_or_systems_are_not_taken_for_the_pairs():
    earlier = scored({"camera": (4, 1, 7)}, weights=lambda _: "other weights")
    own = scored({None: (4, 1, 7)}, models=("old", "new"), weights=str)
    assert pair_headlines([earlier, own], DEFAULT_PAIR) == []
    assert any_headline([own]).question == "Is new better than old on photos with no added noise?"


def test_a_servers_own_pair_is_found_whatever_its_folder_or_name():
    hashes = {"old": fingerprint_of("aoanet"), "big": "of an endpoint"}
    own = scored({None: (4, 1, 7)}, models=("old", "big"), weights=hashes.get)
    pair = [str(find_checkpoint("aoanet")), "big=api:llava@http://localhost/v1"]
    (headline,) = pair_headlines([own], pair)
    assert (headline.first, headline.second) == ("old", "big")


def test_the_text_needs_no_script_and_opens_with_the_pair_on_the_compare_page(visit, server):
    files = read_results(SHIPPED_RESULTS)
    headline = pair_headlines(files, DEFAULT_PAIR)[0]
    page = visit(server, "/results", java_script_enabled=False)
    expect(page.get_by_role("heading", level=1)).to_have_text(headline.question)
    expect(page.locator("h1 + p")).to_have_text(headline.answer)
    titles = page.get_by_role("heading", level=2).all_inner_texts()
    assert titles[0] == headline.results.title
    assert sorted(titles) == sorted(each.title for each in files)
    for scores in headline.results.slices:
        gap = scores.differences[0].scores["cider"]
        interval = f"{gap.low:+z.1f} to {gap.high:+z.1f}"
        cell = f"{gap.value:+z.1f} ({interval if scores.photos >= 10 else 'too few to tell'})"
        expect(page.get_by_role("table", name="Measured here").first).to_contain_text(cell)
    paper = page.get_by_role("table", name="on different data. Table 2").first
    expect(paper).to_contain_text("62.62")


def test_links_stay_on_the_page_and_charts_show_the_files(visit, server, assert_accessible):
    files, page = read_results(SHIPPED_RESULTS), visit(server, "/results")
    curved = next(each for each in files if find_curves(each))
    page.get_by_role("link", name=curved.title).click()
    heading = page.get_by_role("heading", name=curved.title)
    expect(heading).to_be_in_viewport()
    plot = page.locator("section", has=heading).locator(".curves .chart").first
    plot.scroll_into_view_if_needed()
    expect(plot).to_contain_class("js-plotly-plot")
    points = find_curves(curved)[0].points.values()
    assert plot.evaluate("plot => plot.data.map(line => line.y)") == [
        [each.scores[system]["cider"].value for each in points] for system in curved.systems
    ]

    checked = next(each for each in files if len(find_diagrams(each)) > 1)
    diagram = find_diagrams(checked)[-1]
    section = page.locator("section", has=page.get_by_role("heading", name=checked.title)).first
    section.get_by_text("Can the confidence be trusted?").click()
    section.get_by_label("Reliability diagram").select_option(label=diagram.title)
    histogram = section.locator(f"[data-source$='histogram/{len(find_diagrams(checked)) - 1}']")
    histogram.scroll_into_view_if_needed()
    expect(histogram).to_contain_class("js-plotly-plot")
    counted = histogram.evaluate("plot => plot.data[0].y.reduce((a, b) => a + b)")
    assert counted == sum(each.count for each in next(iter(diagram.bins.values())))
    assert_accessible(page)
