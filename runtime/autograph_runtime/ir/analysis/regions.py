"""Which parts of memory operations may write. None stands for a region that could be any."""

from autograph_runtime.ir.nodes import Block, Operation

Region = str | None


class Writes(dict[Block, set[Region]]):
    """The regions that each block may write, worked out when first asked for."""

    def __missing__(self, block: Block) -> set[Region]:
        self[block] = found = {region for op in block.operations for region in self.of(op)}
        return found

    def of(self, op: Operation) -> set[Region]:
        own = {op.attrs.get("region")} if op.type.writes else set()
        return own.union(*map(self.__getitem__, op.blocks))

    def disturbs(self, block: Block, load: Operation) -> bool:
        """Whether running `block` may change what `load` reads."""
        written, region = self[block], load.attrs.get("region")
        return bool(written) and (region is None or not written.isdisjoint((None, region)))
