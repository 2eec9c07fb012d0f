"""What all three manifolds offer."""

from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._methods.distances import Distances
from riemhbp.manifolds._methods.means import Means
from riemhbp.manifolds._methods.mobius import Mobius
from riemhbp.manifolds._methods.sampling import Sampling

ScalingInfo = geoopt.manifolds.base.ScalingInfo

# What `geoopt.Scaled` multiplies by which power of its scale, beyond what it does for every manifold. A number stands
# for the result, and a keyword for an argument.
_SCALING = {
    "dist0": ScalingInfo(1),
    "dist2plane": ScalingInfo(1),
    "squared_lorentzian": ScalingInfo(2),
    "pairwise": ScalingInfo(scale=1),
    "from_tangent": ScalingInfo(v=-1),
    "to_tangent": ScalingInfo(1),
    "expmap0": ScalingInfo(u=-1),
    "logmap0": ScalingInfo(1),
    "logmap0back": ScalingInfo(1),
    "geodesic_unit": ScalingInfo(t=-1),
    "random": ScalingInfo(std=-1),
    "random_normal": ScalingInfo(std=-1),
    "wrapped_normal": ScalingInfo(std=-1),
    "wrapped_normal_log_prob": ScalingInfo.NotCompatible,
    "mobius_fn_apply": ScalingInfo.NotCompatible,
    "mobius_fn_apply_chain": ScalingInfo.NotCompatible,
}


class Geometry(Distances, Sampling, Mobius, Means):
    """A space of curvature -c. Every method computes in float64 and rounds once, to the type of its input."""

    __scaling__ = geoopt.manifolds.base.ScalingStorage(geoopt.Manifold.__scaling__ | _SCALING)
