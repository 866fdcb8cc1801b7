"""A user's edit-and-run loop: the first debug build of a suite with 50 steps, and its rebuild after one is edited."""

import json
import resource
import statistics
import time
from pathlib import Path

from runners import BENCH, build

STEPS = range(50)
EDITS = 5
BODY = "{{ cart.0 += count + {n} /* step {n} */; }}"


def on_haibun() -> tuple[str, str]:
    """The dependencies and the source."""
    registered = "".join(f'steps.step("add {{count}} to bin {n}", add_{n});\n' for n in STEPS)
    functions = "".join(f"fn add_{n}(cart: &mut Cart, count: u32) {BODY.format(n=n)}\n" for n in STEPS)
    source = f"""
        use haibun::prelude::*;
        struct Cart(u32);
        #[async_trait(?Send)]
        impl Stepper for Cart {{
            const NAME: &str = "Cart";
            fn steps(steps: &mut Steps<Self>) {{ {registered} }}
            async fn start(_: &Context) -> Result<Self> {{ Ok(Self(0)) }}
        }}
        fn main() -> ExitCode {{ Runner::new().stepper::<Cart>().main() }}
    """
    return f"haibun = {{ path = {json.dumps(str(BENCH.parent))}, default-features = false }}", source + functions


def on_cucumber_rs() -> tuple[str, str]:
    step = '#[cucumber::given(expr = "add {{int}} to bin {n}")] fn add_{n}(cart: &mut Cart, count: u32) ' + BODY + "\n"
    source = """
        use cucumber::World;
        #[derive(Debug, Default, World)]
        struct Cart(u32);
        #[tokio::main]
        async fn main() { Cart::run("features").await }
    """
    dependencies = 'cucumber = "0.23"\ntokio = { version = "1", features = ["macros", "rt-multi-thread"] }'
    return dependencies, source + "".join(step.format(n=n) for n in STEPS)


def timed_build(package: Path) -> tuple[float, float]:
    """Wall and processor seconds."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    build("cargo", "build", "--quiet", "--offline", "--target-dir", "target", folder=package)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def times(package: Path, dependencies: str, source: str) -> list[float]:
    (package / "src").mkdir(parents=True)
    manifest = f'[package]\nname = "suite"\nedition = "2024"\n[workspace]\n[dependencies]\n{dependencies}\n'
    (package / "Cargo.toml").write_text(manifest)
    (package / "src/main.rs").write_text(source)
    build("cargo", "fetch", "--quiet", folder=package)
    first, rebuilds = timed_build(package), []
    for edit in range(1, EDITS + 1):
        (package / "src/main.rs").write_text(source.replace("/* step 7 */", f"+ {edit}"))
        rebuilds.append(timed_build(package)[0])
    return [*first, statistics.median(rebuilds)]


def compare(scratch: Path) -> list[tuple[str, float, float]]:
    """Each measure, with our seconds and cucumber-rs's."""
    names = ["first build", "first build, processor time", "rebuild after an edit"]
    ours, theirs = times(scratch / "on-haibun", *on_haibun()), times(scratch / "on-cucumber", *on_cucumber_rs())
    return list(zip(names, ours, theirs, strict=True))
