from playwright.sync_api import expect

from qacap.evaluation.results import SHIPPED_RESULTS, read_results


def test_the_page_shows_the_result_files_beside_the_paper(page, assert_accessible):
    files = read_results(SHIPPED_RESULTS)
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("heading", level=2)).to_have_text([each.title for each in files])

    headline = page.get_by_role("table", name="Measured here").first
    row = headline.get_by_role("row", name="DualNet minus AoANet")
    gaps = [each.differences[0].scores["cider"] for each in files[0].slices]
    expect(row.get_by_role("cell")).to_have_text(
        [f"{gap.value:+z.1f} ({gap.low:+z.1f} to {gap.high:+z.1f})" for gap in gaps]
    )
    expect(page.get_by_role("table", name="on different data. Table 2")).to_contain_text("62.62")

    expect(page.locator(".curves .js-plotly-plot")).to_have_count(9)
    plotted = page.locator(".js-plotly-plot").first.evaluate("plot => plot.data[1].y")
    blurred = [s for s in files[1].slices if not s.noise or s.noise.kind == "motion-blur"]
    assert plotted == [each.scores["DualNet"]["cider"].value for each in blurred]
    choice = page.get_by_label("Reliability diagram").last
    choice.select_option(label=next(t for t in choice.inner_text().split("\n") if "Whole" in t))
    bins = next(iter(files[-1].slices[0].reliability.values())).captions.bins
    page.wait_for_function(
        """total => [...document.querySelectorAll(".js-plotly-plot")].at(-1).data[0].y
            .reduce((a, b) => a + b) === total""",
        arg=sum(each.count for each in bins),
    )
    page.get_by_text("Every score and difference").first.click()
    expect(page.get_by_text(files[0].signature).first).to_be_visible()
    assert_accessible(page)
