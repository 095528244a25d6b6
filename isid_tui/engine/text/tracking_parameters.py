"""The query parameters that record how a page was reached, and never select its content."""

import re
from functools import cache

_COMMON_NAMES = r"""utm_\w+ mtm_\w+ pk_campaign pk_kwd pk_medium pk_source fbclid gclid gclsrc dclid gbraid wbraid
    gad_source srsltid msclkid yclid twclid ttclid igshid igsh mc_cid mc_eid mkt_tok _hsenc _hsmi __hstc __hssc __hsfp
    _ga _gl vero_id vero_conv oly_anon_id oly_enc_id ck_subscriber_id ref_src wt\.mc_id"""
# On other sites, these names may select content. Each site pattern also covers its subdomains.
_NAMES_BY_SITE = frozendict(
    {
        r"youtube\.com|youtu\.be": r"feature si pp ab_channel embeds_referring_\w+ source_ve_path",
        r"reddit\.com": "share_id rdt ref ref_source ref_campaign correlation_id",
        r"twitter\.com|x\.com": "s t ref_url",
        r"open\.spotify\.com": "si nd dlsi",
        r"linkedin\.com": "trk trackingid refid lipi rcm",
        r"facebook\.com": "mibextid rdid",
        r"tiktok\.com": "is_from_webapp sender_device _r _t",
        r"bilibili\.com": "spm_id_from vd_source share_source share_medium",
        r"medium\.com": "source",
        r"substack\.com": "r triedredirect",
        r"nytimes\.com": "smid smtyp",
        r"theguardian\.com": "cmp",
        r"imdb\.com": "ref_",
        r"wikipedia\.org": "wprov",
        r"amazon\.(?:com?\.)?[a-z]{2,3}": r"ref_ linkcode linkid pd_rd_\w+ pf_rd_\w+",
    }
)


def _join_names(names: str) -> str:
    return f"(?i:{'|'.join(names.split())})"


# A regex, valid in Arrow, that matches at least every URL with a lower-case host and a tracking parameter.
MAY_HAVE_TRACKING = "|".join(
    [
        f"[?&]{_join_names(_COMMON_NAMES)}",
        *(f"^[^/]*//[^/]*(?:{site})[/?](?s:.*[?&])?{_join_names(names)}" for site, names in _NAMES_BY_SITE.items()),
    ]
)
_SITE = re.compile(rf"(?:.*\.)?(?:{'|'.join(f'({site})' for site in _NAMES_BY_SITE)})")
_SITE_NAMES = ("", *_NAMES_BY_SITE.values())


def remove_tracking_parameters(host: str, query: str) -> str:
    """Returns `query` without its empty parameters and those that track visits to the lower-case `host`."""
    site = _SITE.fullmatch(host)
    pattern = _compile_pattern((site and site.lastindex) or 0)
    return "&".join(parameter for parameter in query.split("&") if parameter and not pattern.match(parameter))


@cache
def _compile_pattern(site_number: int) -> re.Pattern[str]:
    """`site_number` is a 1-based index into `_NAMES_BY_SITE`, or 0 for any other site."""
    return re.compile(_join_names(f"{_COMMON_NAMES} {_SITE_NAMES[site_number]}") + "(?:=|$)")
