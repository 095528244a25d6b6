"""Long-term growth and decline in the share of posts of a tag, topic or word. See docs/method.md.

`counting` builds each item's count series on a `time_axis`, `estimation` tests them, and `artifacts`, `seasons` and
`tag_lifetimes` identify significant changes that are no change in interest.
"""
