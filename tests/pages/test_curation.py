import pytest
from playwright.sync_api import expect

from pages.showcase import REVIEW_TEXT, review
from pages.site import button, field, link, toast
from support.app import eventually
from support.scripted import prompt


@pytest.fixture(scope="module")
def app(site):
    site.server("eng", review(), prompt("zebra"), results={"review_pr": REVIEW_TEXT})
    site.server("fork", review(), results={"review_pr": REVIEW_TEXT.replace("risks", "nits")})
    app = site.start(capture="all")
    eventually(lambda: all(app.versions(each)[0]["text"] for each in app.prompts()))
    return app


def titles(page):
    return page.locator(".row-title a")


def test_a_starred_prompt_leads_the_catalog_until_it_is_unstarred(page, app):
    page.goto(app.prompt("zebra")["url"])
    button(page, "Star").press("Enter")
    expect(button(page, "Starred")).to_be_focused()

    page.goto("/")
    expect(titles(page).first).to_have_text("Zebra")
    link(page, "Starred 1").click()
    titles(page).click()
    button(page, "Starred").click()
    button(page, "Star").wait_for()
    page.goto("/?starred=1")
    expect(page.get_by_text("Nothing is starred here")).to_be_visible()


def test_tags_are_edited_by_keyboard_and_filter_the_catalog(page, app, expected_statuses):
    page.goto(app.prompt("zebra")["url"])
    page.get_by_text("Edit tags").press("Enter")
    tags = field(page, "Tags, separated by commas")
    expect(tags).to_be_focused()
    expected_statuses.add(422)
    tags.fill("x" * 41)
    tags.press("Enter")
    expect(toast(page)).to_contain_text("tags of 40 characters")

    tags.fill("On Call, c++&more")
    tags.press("Enter")
    expect(page.get_by_text("Edit tags")).to_be_focused()
    link(page, "c++&more").click()
    expect(titles(page)).to_have_text(["Zebra"])
    expect(link(page, "on-call 1")).to_be_visible()


def test_a_collection_is_made_filled_searched_edited_and_deleted(page, app):
    page.goto("/collections")
    page.get_by_text("New collection").click()
    field(page, "Name").fill("On call")
    button(page, "Create").click()
    expect(page.get_by_text("This collection is empty")).to_be_visible()

    page.goto(app.prompt("review_pr", "eng")["url"])
    page.get_by_text("Add to a collection").click()
    button(page, "On call").click()
    link(page, "On call").click()
    page.get_by_role("searchbox").fill("review")
    expect(page).to_have_url("/?q=review&collection=on-call")
    expect(titles(page)).to_have_count(1)

    page.get_by_text("Edit", exact=True).click()
    field(page, "Description").fill("For the night shift")
    button(page, "Save").click()
    expect(page.get_by_text("For the night shift")).to_be_visible()
    page.get_by_text("Edit", exact=True).click()
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(page.get_by_text("No collections yet")).to_be_visible()


def test_a_near_copy_is_flagged_and_compared_side_by_side(page, app):
    page.goto(app.prompt("review_pr", "eng")["url"])
    similar = page.get_by_role("listitem").filter(has_text="Near-copy")
    expect(similar).to_contain_text("fork")
    similar.get_by_role("link", name="Compare").click()

    expect(page.locator(".split-row > :first-child del")).to_have_text("risks")
    expect(page.locator(".split-row > :last-child ins")).to_have_text("nits")
