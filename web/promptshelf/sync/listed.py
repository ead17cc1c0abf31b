"""A listed prompt: first just enough to compare it, and then all that storing it takes."""

from dataclasses import dataclass

from promptshelf.descriptor import Descriptor
from promptshelf.digests import digest
from promptshelf.origin import Origin
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.listed_file import ListedFile
from promptshelf.sync.capture import Capture
from promptshelf.sync.icon_loader import NO_ICONS, IconIds
from promptshelf.upstream.descriptor_checks import checked_descriptor
from promptshelf.upstream.packed_descriptor import PackedDescriptor
from promptshelf.upstream.replies import Listing


@dataclass(slots=True)
class ListedPrompt:
    id: str
    digest: str
    descriptor: Descriptor
    origin: Origin | None
    file: FilePrompt | None = None
    icons: IconIds = NO_ICONS
    capture: Capture | None = None


@dataclass(slots=True)
class Listed:
    source: PackedDescriptor | ListedFile
    digest: str
    id: str = ""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def has_icons(self) -> bool:
        return self.source.has_icons

    def load(self, listing: Listing) -> ListedPrompt:
        if isinstance(self.source, PackedDescriptor):
            return ListedPrompt(self.id, self.digest, self.source.unpacked(), self.source.origin)
        assert listing.scan
        file = listing.scan.cache.load(self.source)
        descriptor = checked_descriptor(file.descriptor(), warn=lambda _: None)
        return ListedPrompt(self.id, self.digest, descriptor, file.origin, file)


def listed_in(listing: Listing) -> list[Listed]:
    if scan := listing.scan:
        files = (
            [scan.listed[name] for name in scan.names] if listing.saved is None else listing.saved
        )
        return [Listed(each, digest(each.digest, each.name, each.owner)) for each in files]
    return [Listed(each, each.digest) for each in listing.packed]
