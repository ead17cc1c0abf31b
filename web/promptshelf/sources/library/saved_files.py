"""Takes a saved file into a scan, at a cost that does not grow with the library.

This is right only while the save cannot change what any other file is: its name, its dialect, or
whether it is a prompt at all. In any doubt the answer is None, and the whole library is scanned.
"""

from dataclasses import replace
from pathlib import Path

from promptshelf.sources.library.candidate import Candidate, library_path
from promptshelf.sources.library.code_owners import with_code_owners
from promptshelf.sources.library.file_cache import ScannedFile
from promptshelf.sources.library.file_reader import NotAPrompt
from promptshelf.sources.library.listed_file import ListedFile
from promptshelf.sources.library.scan import Scan, scan_file
from promptshelf.sources.library.walk import new_candidate
from promptshelf.sources.spec import Library


class SavedFiles:
    def __init__(self, library: Library, scan: Scan) -> None:
        self._library, self._scan = library, scan
        files = scan.files.values()
        self._sorts = {_sort_of(each.candidate) for each in files}
        self._wanted_names = {each.listed.name for each in files if each.listed}
        self._shared = {
            path for each in files for path in each.stamps if path != each.candidate.file
        }

    def take_in(self, file: Path) -> ListedFile | None:
        scan, root = self._scan, self._scan.walk.root
        if file in self._shared or not file.is_relative_to(root):
            return None
        known = scan.files.get(library_path(file, root))
        candidate = known.candidate if known else self._new_candidate(file)
        if candidate is None or candidate.file != file:
            return None
        try:
            scanned = scan_file(candidate, root, scan)
        except NotAPrompt:
            return None
        if scanned.problem or not (listed := self._named(scanned, known)):
            return None
        scan.files[candidate.path] = scanned
        [listed] = with_code_owners(self._library, [listed])
        scan.add(listed)
        return listed

    def _new_candidate(self, file: Path) -> Candidate | None:
        """Only beside a prompt of the same sort, which shows that the library takes such files."""
        candidate = new_candidate(self._scan.walk, file)
        return candidate if candidate and _sort_of(candidate) in self._sorts else None

    def _named(self, scanned: ScannedFile, known: ScannedFile | None) -> ListedFile | None:
        """The file under its name in the library, if that leaves the others' names as they are."""
        new = scanned.listed
        assert new
        if known is None:
            is_free = new.name not in self._scan.listed and new.name not in self._wanted_names
            return new if is_free and list(scanned.stamps) == [new.candidate.file] else None
        old, named = known.listed, self._scan.at(new.path)
        if (
            not (old and named)
            or old.name != new.name
            or known.stamps.keys() != scanned.stamps.keys()
        ):
            return None
        clashes = named.warnings[len(old.warnings) :]
        return replace(new, name=named.name, warnings=new.warnings + clashes)


def _sort_of(candidate: Candidate) -> tuple[object, ...]:
    folder, suffix = candidate.path.rpartition("/")[0], candidate.file.suffix
    return folder, suffix, candidate.dialect, candidate.kind, candidate.is_in_a_place
