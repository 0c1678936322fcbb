"""What is simulated. Lengths, seeds and state points are fixed here, before any result is seen."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench import inputs
from bench.inputs import Settings
from bench.results import GROMACS, TESSERA

# As the energy file names them.
KINETIC, POTENTIAL, TOTAL = "Kinetic En.", "Potential", "Total Energy"
VOLUME, DENSITY = "Volume", "Density"

BASE, HOT, PRESSED = "base", "hot", "pressed"
INTEGRATORS = ("md", "md-vv")
SETTLE_PS = 20


@dataclass(frozen=True)
class Method:
    name: str
    settings: Settings
    steps: Mapping[str, int]  # sampled, by state
    is_control: bool = False  # known to sample no ensemble, so it must be caught

    @property
    def has_barostat(self) -> bool:
        return "pcoupl" in self.settings

    @property
    def terms(self) -> tuple[str, ...]:
        if self.has_barostat:
            return (POTENTIAL, VOLUME)
        return (POTENTIAL,) if self.settings.get("integrator") == "bd" else (POTENTIAL, KINETIC)


@dataclass(frozen=True)
class Fluid:
    name: str
    settings: Settings
    freedom: int  # degrees of freedom of a molecule
    states: Mapping[str, tuple[float, float]]  # K and bar, about 1.8 standard deviations apart
    period: int  # steps between samples
    methods: Sequence[Method]
    smooth: Settings  # for the convergence of the integrators
    time_steps_ps: Sequence[float]
    convergence_ps: float
    density_steps: Mapping[str, int]  # by engine


@dataclass(frozen=True)
class Run:
    name: str
    settings: Settings
    terms: Sequence[str]
    settle_ps: float = 0  # before the first sample
    engine: str = TESSERA
    tiles: int = 1  # copies of the fluid's cell along each edge


def _pair(state: str, steps: int) -> dict[str, int]:
    return {BASE: steps, state: steps}


def _thermostat(kind: str, tau_ps: float, period: int) -> Settings:
    return {"tcoupl": kind, "tau-t": tau_ps, "nsttcouple": period}


def _barostat(kind: str, tau_ps: float, period: int, compressibility: float | str) -> Settings:
    axes = "isotropic" if isinstance(compressibility, float) else "semiisotropic"
    timing: Settings = {"tau-p": tau_ps, "nstpcouple": period}
    return {"pcoupl": kind, "pcoupltype": axes, **timing, "compressibility": compressibility}


def _langevin(integrator: str, tau_ps: float) -> Settings:
    """The noise heats the centre of mass too, so removing its motion would blur the count."""
    return {"integrator": integrator, "tau-t": tau_ps, "comm-mode": "None"}


# Leap-frog's Nose-Hoover and both barostats err in proportion to their intervals, as in GROMACS.
# These intervals keep that error well below the error bars. Parrinello-Rahman acts on a pressure
# that is a step old, so it also needs a shorter step.
_V_RESCALE = _thermostat("V-rescale", 0.1, 10)
_NOSE_HOOVER = _thermostat("Nose-Hoover", 0.5, 1)
_VERLET: Settings = {"integrator": "md-vv"}
_CHAIN: Settings = {**_VERLET, **_thermostat("Nose-Hoover", 0.5, 10), "nh-chain-length": 3}
_SMOOTH: Settings = {"vdw-modifier": "Potential-switch", "verlet-buffer-tolerance": 1e-5}
_AT_REST: Settings = {"gen-vel": "yes", "gen-temp": 0, "gen-seed": 1}

WATER = Fluid(
    name="water",
    settings={**inputs.FORCES, "integrator": "md", "dt": inputs.TIME_STEP_PS},
    freedom=6,
    states={BASE: (300, 1), HOT: (308, 1), PRESSED: (300, 351)},
    period=50,
    methods=[
        Method("v-rescale", _V_RESCALE, _pair(HOT, 400_000)),
        Method("nose-hoover", _NOSE_HOOVER, _pair(HOT, 350_000)),
        Method("vv-nose-hoover", _CHAIN, _pair(HOT, 350_000)),
        Method("sd", _langevin("sd", 0.2), _pair(HOT, 400_000)),
        Method(
            "c-rescale",
            {**_V_RESCALE, **_barostat("C-rescale", 1, 5, 4.5e-5)},
            {**_pair(PRESSED, 800_000), HOT: 300_000},
        ),
        Method(
            "parrinello-rahman",
            {**_NOSE_HOOVER, **_barostat("Parrinello-Rahman", 2, 1, 4.5e-5), "dt": 0.001},
            {**_pair(PRESSED, 300_000), HOT: 250_000},
        ),
        Method("berendsen", _thermostat("Berendsen", 1, 10), _pair(HOT, 125_000), True),
        Method(
            "berendsen-barostat",
            {**_V_RESCALE, **_barostat("Berendsen", 0.5, 10, 4.5e-5)},
            _pair(PRESSED, 100_000),
            True,
        ),
    ],
    smooth={**_SMOOTH, "rvdw-switch": 0.7, "ewald-rtol": 1e-6, "fourierspacing": 0.1},
    time_steps_ps=(0.004, 0.002, 0.001),
    convergence_ps=0.2,
    density_steps={TESSERA: 400_000, GROMACS: 240_000},
)

_QUICK = _thermostat("V-rescale", 0.1, 2)
_C_RESCALE = _barostat("C-rescale", 0.5, 1, 6e-5)
BEADS = Fluid(
    name="beads",
    settings={
        "integrator": "md",
        "dt": 0.01,
        "rvdw": 1.0,
        "rcoulomb": 1.0,
        "DispCorr": "EnerPres",
    },
    freedom=3,
    states={BASE: (560, 1700), HOT: (610, 1700), PRESSED: (560, 1970)},
    period=20,
    methods=[
        Method("v-rescale", _QUICK, _pair(HOT, 100_000)),
        Method("nose-hoover", _NOSE_HOOVER, _pair(HOT, 100_000)),
        Method("vv-v-rescale", {**_VERLET, **_QUICK}, _pair(HOT, 100_000)),
        Method("vv-nose-hoover", {**_CHAIN, "nsttcouple": 2}, _pair(HOT, 100_000)),
        Method("sd", _langevin("sd", 0.3), _pair(HOT, 100_000)),
        Method("bd", _langevin("bd", 0.03), _pair(HOT, 200_000)),
        Method("c-rescale", {**_QUICK, **_C_RESCALE}, {**_pair(PRESSED, 200_000), HOT: 100_000}),
        Method("vv-c-rescale", {**_VERLET, **_QUICK, **_C_RESCALE}, _pair(PRESSED, 100_000)),
        Method("sd-c-rescale", {**_langevin("sd", 0.3), **_C_RESCALE}, _pair(PRESSED, 100_000)),
        # One direction at a time, since nothing holds the shape of a box of liquid.
        Method(
            "c-rescale-area",
            {**_QUICK, **_barostat("C-rescale", 0.5, 1, "6e-5 0")},
            _pair(PRESSED, 100_000),
        ),
        Method(
            "c-rescale-height",
            {**_QUICK, **_barostat("C-rescale", 0.5, 1, "0 12e-5")},
            _pair(PRESSED, 100_000),
        ),
        Method(
            "parrinello-rahman",
            {**_NOSE_HOOVER, **_barostat("Parrinello-Rahman", 2, 1, 6e-5), "dt": 0.002},
            {**_pair(PRESSED, 200_000), HOT: 200_000},
        ),
        Method("berendsen", _thermostat("Berendsen", 1, 10), _pair(HOT, 40_000), True),
        Method(
            "berendsen-barostat",
            {**_QUICK, **_barostat("Berendsen", 0.5, 2, 6e-5)},
            _pair(PRESSED, 40_000),
            True,
        ),
    ],
    smooth={**_SMOOTH, "rvdw-switch": 0.8},
    time_steps_ps=(0.008, 0.004, 0.002),
    convergence_ps=1,
    density_steps={},
)
FLUIDS = {fluid.name: fluid for fluid in (WATER, BEADS)}


def ensemble_name(method: Method, state: str) -> str:
    return f"{method.name}-{state}"


def convergence_name(integrator: str, time_step_ps: float) -> str:
    return f"{integrator}-{1000 * time_step_ps:g}fs"


def density_name(engine: str) -> str:
    return f"density-{engine.lower()}"


def _sampled(name: str, steps: int, period: int) -> Settings:
    """Each run has a seed of its own: shared noise would correlate the runs that are compared."""
    seed = zlib.crc32(name.encode()) >> 1
    output: Settings = {"nstcalcenergy": period, "nstenergy": period, "nstlog": 0}
    return {"nsteps": steps, "ld-seed": seed, **output}


def _bath(fluid: Fluid, state: str, coupling: Settings) -> Settings:
    kelvin, bar = fluid.states[state]
    bath: Settings = {**coupling, "tc-grps": "System", "ref-t": kelvin}
    if "pcoupl" not in coupling:
        return bath
    return {**bath, "ref-p": bar if coupling["pcoupltype"] == "isotropic" else f"{bar} {bar}"}


def _settled(fluid: Fluid, name: str, bath: Settings, steps: float, period: int) -> Settings:
    settings = {**fluid.settings, **bath}
    settle_steps = SETTLE_PS / float(settings["dt"])
    return {**settings, **_sampled(name, period * round((settle_steps + steps) / period), period)}


def _ensemble_run(fluid: Fluid, method: Method, state: str, length: float) -> Run:
    name, bath = ensemble_name(method, state), _bath(fluid, state, method.settings)
    settings = _settled(fluid, name, bath, length * method.steps[state], fluid.period)
    return Run(name, settings, method.terms, SETTLE_PS)


def _density_run(fluid: Fluid, engine: str, length: float) -> Run:
    """Eight cells, since a larger box fluctuates less and a GPU steps it almost as fast."""
    name = density_name(engine)
    coupling = {**_thermostat("V-rescale", 0.5, 20), **_barostat("C-rescale", 1, 20, 4.5e-5)}
    fresh: Settings = {"gen-vel": "yes", "gen-temp": fluid.states[BASE][0], "gen-seed": 1}
    bath = {**_bath(fluid, BASE, coupling), **fresh}
    settings = _settled(fluid, name, bath, length * fluid.density_steps[engine], 100)
    return Run(name, settings, (DENSITY,), SETTLE_PS, engine, tiles=2)


def _convergence_run(fluid: Fluid, integrator: str, time_step_ps: float) -> Run:
    """All start from rest, are sampled at the same times, and end before they part ways.

    Leap-frog takes velocities to be half a step old, so any others would give each its own start.
    """
    name = convergence_name(integrator, time_step_ps)
    period = round(max(fluid.time_steps_ps) / time_step_ps)
    sampled = _sampled(name, round(fluid.convergence_ps / time_step_ps), period)
    stepping: Settings = {"integrator": integrator, "dt": time_step_ps, "nstcomm": 100 * period}
    settings = {**fluid.settings, **fluid.smooth, **stepping, **sampled, **_AT_REST}
    return Run(name, settings, (TOTAL,), settle_ps=max(fluid.time_steps_ps) / 2)


def runs(fluid: Fluid, length: float) -> list[Run]:
    """`length` multiplies the sampled steps of the ensembles and the density."""
    return [
        *(_density_run(fluid, engine, length) for engine in fluid.density_steps),
        *(_ensemble_run(fluid, m, state, length) for m in fluid.methods for state in m.steps),
        *(_convergence_run(fluid, i, dt) for i in INTEGRATORS for dt in fluid.time_steps_ps),
    ]
