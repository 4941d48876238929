"""Which addresses OAuth may use."""

from urllib.parse import urlsplit

from fumehood_skills.network.addresses import is_loopback


def protected_url(url: str) -> str:
    """Return `url` if nobody on the way to it can change what it serves."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    plain = url.isascii() and url.isprintable() and not set(url) & set(' "\\#')
    safe = parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host))
    if not (plain and host and safe and parts.port != 0 and parts.username is None):
        raise ValueError(f"{url!r:.200} is not an https:// address. Only loopback may use http://.")
    return url


def well_known(url: str, name: str) -> str:
    """The document's name goes between host and path, by RFC 8414 and RFC 9728."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/.well-known/{name}{parts.path.rstrip('/')}"
