"""Whether the cost of an event grows with the number of files that the events are spread over."""

from collections.abc import Iterator

from .measure import Bench, table, verdict

FILES = 5000


def spread(bench: Bench, files: int, overlapping: bool) -> str:
    """A directory with the same events in that many files, which all cover the same time or follow one another."""
    folder = bench.folder / f"spread-{bench.events}-{files}-{'overlapping' if overlapping else 'successive'}"
    if not folder.exists():
        draft = bench.folder / "spread-draft"
        bench.shell(f"rm -rf {draft.name} && mkdir {draft.name}")
        for file in range(files):
            numbers = range(file, bench.events, files) if overlapping else range(
                file * bench.events // files, (file + 1) * bench.events // files)
            (draft / f"{file}.jsonl").write_text("".join(
                f'{{"t":{1_767_258_000 + n},"id":"o-{n}","note":"{"x" * 100}"}}\n' for n in numbers))
        draft.rename(folder)
    return folder.name


def many_files(bench: Bench) -> None:
    def rows() -> Iterator[list[str]]:
        for overlapping in (False, True):
            folders = [spread(bench, files, overlapping) for files in (1, FILES)]
            for flags in ("", "--lateness 2s"):
                commands = [f"ep-source {folder} --time t {flags}" for folder in folders]
                for command in commands:
                    count = int(bench.shell(f"{command} | grep -c note"))
                    if count != bench.events:
                        raise SystemExit(f"{command}\ngave {count} events, not {bench.events}")
                one, many = bench.race([f"{command} > /dev/null" for command in commands])
                yield ["overlapping" if overlapping else "successive", f"`{flags}`" if flags else "exact",
                       f"{one:.2f} s", f"{many:.2f} s", f"{many / one:.1f}", verdict(many < 3 * one)]

    table(f"The same events in one file and in {FILES:,}",
          ["Files", "Watermarks", "One", "Many", "Times as long", "Aim: less than 3"], rows())
