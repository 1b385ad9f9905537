"""Lin et al.'s Table 2: a twin of each of its rows, and our own design beside them."""

from dataclasses import replace

from ernie_gen_rec.ablation.variants import FLOORS, TABLE_2, Ablation, Design, Variant
from ernie_gen_rec.settings import Recipe, load_recipe

# Each baseline's title, and the corpora that the paper gives it for.
_BOTH = ("duconv", "durecdial")
BASELINES = {
    "norm_retrieval": ("norm retrieval", ("duconv",)),
    "seq2seq": ("Seq2Seq", _BOTH),
    "norm_generation": ("norm generation", ("duconv",)),
    "unilm": ("UniLM", _BOTH),
    "mgcg_r": ("MGCG_R", ("durecdial",)),
    "mgcg_g": ("MGCG_G", ("durecdial",)),
    "gpt2": ("GPT-2", _BOTH),
    "gokc": ("GOKC", _BOTH),
}
_LIN = dict(zip(TABLE_2, ("w/o ext", "w/ ext", "multi-task", "full-goal"), strict=True))
# The `cpu` recipe at the baselines' budget.
_EQUAL_BUDGET = (
    "training.minutes=20",
    "training.epochs=null",
    "training.processes=1",
    "training.evaluations=4",
)
_PAPERS_SEARCH = ("decoding.method=beam", "decoding.vote=buckets")


class Table2(Design):
    """The recipe is `cpu`, for small models at one budget, or `paper`, for their authors' sizes."""

    report, floor = "table2", FLOORS["constant"]
    names = (*FLOORS, *BASELINES, *TABLE_2, "ours", "ours-beam")
    demo = ("training.minutes=null", "training.steps=30")

    @property
    def method(self) -> str:
        sizes = " ".join([self.recipe, *self.settings])
        return f"The sizes and budgets are {sizes}. Each row is tested against the {self.floor}."

    def variants(self, corpus: str, *, external: bool) -> dict[str, Variant]:
        on_cpu = self.recipe == "cpu"
        suffix = "_cpu" if on_cpu else ""
        rows = [
            Variant(name, title, None, self._baseline(name + suffix))
            for name, (title, corpora) in BASELINES.items()
            if corpus in corpora
        ]
        lins = Ablation("paper" + suffix, self.settings).variants(corpus, external=external)
        rows += [
            replace(lins[name], title=f"Lin et al. ({title})", parent=None)
            for name, title in _LIN.items()
            if name in lins
        ]
        recipe, budget = ("cpu", _EQUAL_BUDGET) if on_cpu else ("pretrained", ())
        settings = ["planning.enabled=false", *budget, *self.settings]
        rows += [
            Variant("ours", "ours, vote", None, load_recipe(recipe, settings)),
            Variant(
                "ours-beam", "ours, beam", None, load_recipe(recipe, [*settings, *_PAPERS_SEARCH])
            ),
        ]
        return {row.name: row for row in rows}

    def _baseline(self, name: str) -> Recipe:
        """With those of the settings that its network uses."""
        unused = tuple(load_recipe(name).unused())
        return load_recipe(name, [one for one in self.settings if not one.startswith(unused)])
