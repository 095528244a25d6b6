"""Tools that differ only in the names of their columns, whether they write CSV, JSON or a spreadsheet."""

from collections.abc import Iterable
from dataclasses import replace

from isid_tui.readers.layouts import GENERIC_LAYOUT, Layout, build_tool_roles, normalize_name

_PINBOARD_ROLES = build_tool_roles(title="description", notes="extended", tags="tags tag")
INSTAPAPER = Layout(
    "Instapaper",
    signature_columns="url selection folder",
    roles=build_tool_roles(notes="selection"),
    ignored_folders=("Unread", "Archive", "Starred"),
    folder_separator=None,
    private_when=("url", "^instapaper(://|-)private"),
    flag_rules={
        "unread": ("folder", "^Unread$"),
        "archived": ("folder", "^Archive$"),
        "favorite": ("folder", "^Starred$"),
    },
)
# A repository's created_at is when it was made. Only some forms of the list say when it was starred.
# Its `archived` is a state of the repository, not of the star.
_GITHUB_ROLES = build_tool_roles(
    user="", url="htmlurl url", title="fullname name", tags="topics", time="starredat", archived=""
)
_WRAPPED_GITHUB_ROLES = _GITHUB_ROLES | {
    "url": "repohtmlurl",
    "title": "repofullname reponame",
    "tags": "repotopics",
    "notes": "repodescription",
    "shared": "repovisibility",
}
_WALLABAG = Layout(
    "wallabag", roles=build_tool_roles(), separator=",", text_is_html=True, is_private_unless_marked=True
)
_FALSE = "^(0|false)$"
_RAINDROP = Layout(
    "Raindrop",
    roles=build_tool_roles(notes="note excerpt highlights"),
    separator=",",
    ignored_folders=("Unsorted",),
    is_private_unless_marked=True,
)
# The title and the folder are derived from the permalink.
REDDIT = Layout(
    "Reddit",
    signature_columns="id permalink",
    excluded_columns="url link href title name direction date body subreddit",
    roles=build_tool_roles(url="permalink", title="permalinkslug", folder="permalinksubreddit"),
)
# The other tables of Reddit's export: votes, messages, and the account's own posts and comments.
_REDDIT_ACTIVITY = Layout(
    "Reddit activity",
    roles=build_tool_roles(url="url permalink", user="", notes="", text=""),
    is_private_unless_marked=True,
)
# Forwarded mail and uploaded files have no public URL.
_READWISE_PRIVATE_URL = (
    r"(?i)^(mailto:|private:|file:|https?://(read\.readwise\.io|readwise-assets\.|readwise\.io/reader))"
)
_READWISE = Layout(
    "Readwise Reader",
    signature_columns="url documenttags location",
    roles=build_tool_roles(),
    separator=",",
    unsaved_when=("location", "(?i)^feed$"),
    private_when=("url", _READWISE_PRIVATE_URL),
    flag_rules={"unread": ("location", "^(new|later|shortlist)$"), "archived": ("location", "^archive$")},
)

TOOL_LAYOUTS = [
    replace(_REDDIT_ACTIVITY, signature_columns="id permalink direction"),
    replace(_REDDIT_ACTIVITY, signature_columns="id permalink ip subreddit"),
    replace(_REDDIT_ACTIVITY, signature_columns="id permalink threadid from to"),
    REDDIT,
    _READWISE,
    # In its API, `url` is the document's page in Reader.
    replace(
        _READWISE,
        signature_columns="sourceurl location readingprogress",
        roles=build_tool_roles(url="sourceurl", time="savedat createdat"),
        private_when=("sourceurl", _READWISE_PRIVATE_URL),
    ),
    Layout("Pinboard", signature_columns="href extended", roles=_PINBOARD_ROLES, separator=" "),
    Layout(
        "Pinboard",
        signature_columns="href description shared",
        excluded_columns="title",
        roles=_PINBOARD_ROLES,
        separator=" ",
    ),
    Layout("Pinboard", signature_columns="href toread", excluded_columns="title", roles=_PINBOARD_ROLES, separator=" "),
    Layout(
        "Pinboard feed",
        signature_columns="u d dt",
        roles=build_tool_roles(url="u", title="d", notes="n", time="dt", tags="t", user="a"),
        is_feed=True,
        is_private_unless_marked=True,  # Unlike its RSS, the JSON does not show whether the feed is a secret one.
    ),
    Layout("Shaarli", signature_columns="url shorturl private", roles=build_tool_roles()),
    Layout("Delicious", signature_columns="url owner others", roles=build_tool_roles(user="owner")),
    Layout(
        "Delicious feed",
        signature_columns="author link updated guidislink",
        roles=build_tool_roles(user="author"),
        is_feed=True,
    ),
    Layout(
        "Delicious feed",
        signature_columns="author link title updated",
        excluded_columns="user published summary content",
        required_format="JSON lines",
        roles=build_tool_roles(user="author"),
        is_feed=True,
    ),
    replace(_WALLABAG, signature_columns="url isarchived content", flag_rules={"unread": ("isarchived", _FALSE)}),
    replace(
        _WALLABAG,
        signature_columns="url isfav",
        name="wallabag 1",
        flag_rules={"unread": ("isread", _FALSE), "archived": ("isread", "^(1|true)$")},
    ),
    replace(_WALLABAG, signature_columns="url content mimetype creationdate", date_order="dmy"),
    # Its lists can be private, and are written with no mark, so they do not become tags.
    Layout("LinkAce", signature_columns="url checkdisabled", roles=build_tool_roles(user="user username userid")),
    Layout(
        "linkding",
        signature_columns="url tagnames isarchived",
        roles=build_tool_roles(),
        separator=" ",
        is_private_unless_marked=True,
    ),
    Layout(
        "Omnivore",
        signature_columns="url savedat slug",
        roles=build_tool_roles(),
        flag_rules={"archived": ("state", "^archived$")},
    ),
    Layout(
        "Pocket",
        signature_columns="itemid givenurl",
        roles=build_tool_roles(url="givenurl", title="resolvedtitle giventitle", time="timeadded"),
        deleted_when=("status", "^2$"),
        flag_rules={"unread": ("status", "^0$"), "archived": ("status", "^1$")},
    ),
    Layout(
        "Pocket",
        signature_columns="url timeadded status",
        roles=build_tool_roles(),
        separator="|",
        flag_rules={"unread": ("status", "^unread$"), "archived": ("status", "^archived?$")},
    ),
    replace(_RAINDROP, signature_columns="url excerpt cover", deleted_when=("folder", "^Trash$")),
    replace(_RAINDROP, signature_columns="link excerpt cover", deleted_when=("collectionid", "^-99$")),
    INSTAPAPER,
    Layout(
        "Diigo",
        signature_columns="url annotations comments",
        roles=build_tool_roles(notes="description comments annotations"),
        separator=",",
        is_private_unless_marked=True,
    ),
    Layout(
        "Zotero",
        signature_columns="url itemtype manualtags",
        roles=build_tool_roles(tags="manualtags", time="dateadded", text="abstractnote"),
        separator=";",
        notes_are_html=True,
    ),
    Layout("GitHub stars", signature_columns="htmlurl topics", roles=_GITHUB_ROLES),
    Layout("GitHub stars", signature_columns="htmlurl fullname", roles=_GITHUB_ROLES),
    Layout("GitHub stars", signature_columns="htmlurl starredat", roles=_GITHUB_ROLES),
    Layout("GitHub stars", signature_columns="url fullname starredat", roles=_GITHUB_ROLES),
    Layout("GitHub stars", signature_columns="repohtmlurl starredat", roles=_WRAPPED_GITHUB_ROLES),
]


def detect_layout(names: Iterable[str], format_name: str = "") -> Layout:
    normalized_names = set(map(normalize_name, names))
    for layout in TOOL_LAYOUTS:
        has_signature = normalized_names.issuperset(layout.signature_columns.split()) and normalized_names.isdisjoint(
            layout.excluded_columns.split()
        )
        if has_signature and layout.required_format in (None, format_name):
            return layout
    return GENERIC_LAYOUT
