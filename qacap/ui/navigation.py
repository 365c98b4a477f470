"""The links at the top of every page but a rater's, whose page shows nothing but the task."""

PLACES = {
    "/": "Compare",
    "/preview": "Preview",
    "/alt-text": "Alt text",
    "/safety": "Safety",
    "/results": "Results",
    "/study/example": "Rate",
    "/operator": "Studies",
}
