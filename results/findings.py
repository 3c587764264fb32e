"""What each shipped experiment shows. The words are written here, and remake.py fills in the numbers."""

from collections.abc import Callable
from functools import partial

Lookup = Callable[..., str]  # of one number: (table="success", column="success_rate", **where)
Finding = Callable[[Lookup], str]

FINDINGS: dict[str, tuple[str, Finding]] = {}  # by the experiment's name, with the figure to show


def with_figure(figure: str) -> Callable[[Finding], Finding]:
    def register(finding: Finding) -> Finding:
        FINDINGS[finding.__name__] = figure, finding
        return finding

    return register


def by_criterion(value: Lookup, *column: str, **fixed: object) -> Lookup:
    """A lookup that takes a criterion's label first."""
    return lambda label, **where: value(*column, criterion=label, **fixed, **where)


def relative_risk(value: Lookup, **fixed: object) -> Lookup:
    return by_criterion(value, "prediction", "relative_risk_median", **fixed)


@with_figure("success")
def poly_bic(value: Lookup) -> str:
    strong, weak = by_criterion(value, n=1000, scenario="strong"), by_criterion(value, n=1000, scenario="weak")
    return f"""With a strong leading term, BIC's success rate rises to {strong("bic")} by n = 1,000, while AIC's levels
        off at {strong("aic")}. With a weak one, AIC is still ahead of BIC at that n, by {weak("aic")} to
        {weak("bic")}."""


@with_figure("power")
def adf_lags(value: Lookup) -> str:
    rejection = partial(value, "tests", "rejection_rate", n=100)
    size = partial(rejection, scenario="unit root", ma=-0.8)
    power = partial(rejection, scenario="root of 0.9", ma=0)
    return f"""At n = 100, with an MA coefficient of -0.8, the 5% test rejects a true unit root at a rate of
        {size(test="adf(lags=bic)")} if BIC chooses the lags, and {size(test="adf(lags=aic)")} if AIC does. Twelve lags
        bring that down to {size(test="adf(lags=12)")}. But without MA errors, they cut the power against a root of 0.9
        from AIC's {power(test="adf(lags=aic)")} to {power(test="adf(lags=12)")}."""


@with_figure("coverage")
def after_stepwise(value: Lookup) -> str:
    slope = partial(value, "estimates", term="x1")
    coverage = partial(slope, "coverage", c=2)
    return f"""A borderline slope of 0.2 (c = 2) has a bias of {slope("bias", c=2, estimator="ols(after=5%)")} after
        elimination by tests at 5%. Its interval covers at a rate of {coverage(estimator="ols(after=5%)")} after those
        tests and {coverage(estimator="ols(after=aic)")} after AIC, against {coverage(estimator="ols")} without
        selection. When AIC keeps a slope that is really 0, its interval covers at a rate of only
        {slope("coverage_if_selected", c=0, estimator="ols(after=aic)")}."""


@with_figure("success")
def airline(value: Lookup) -> str:
    success, right = by_criterion(value), partial(value, "differences", n=144)
    return f"""With twelve years of monthly data, it finds the model at a rate of {success("automatic", n=144)}. It gets
        d right at a rate of {right("d_rate")}, and the seasonal d at {right("seasonal_d_rate")}. If both are given, the
        success rate is {success("differences given", n=144)} with AICc and {success("differences given, BIC", n=144)}
        with BIC. Even at n = 576 the procedure reaches only {success("automatic", n=576)}. These series start without a
        seasonal pattern, so their seasons are weaker at first than those of the airline passengers."""


@with_figure("bias")
def ar1_least_squares(value: Lookup) -> str:
    slope = partial(value, "estimates", term="ar1")
    return f"""It is consistent but biased downwards. For a coefficient of 0.95 the bias is
        {slope("bias", n=25, ar=0.95)} at n = 25, and {slope("bias", n=800, ar=0.95)} at n = 800. At n = 800 its
        skewness is still {slope("skewness", n=800, ar=0.95)}, against {slope("skewness", n=800, ar=0.3)} for a
        coefficient of 0.3."""


@with_figure("success")
def ar_order(value: Lookup) -> str:
    short, long = by_criterion(value, n=40), by_criterion(value, n=1280)
    return f"""FPE and AIC do best in short series, with a success rate of {short("aic")} at n = 40, but they level off
        at {long("aic")}. At n = 1,280 BIC reaches {long("bic")}, and the PACF at 5% only {long("pacf")}."""


@with_figure("success")
def arma_orders(value: Lookup) -> str:
    short, long = by_criterion(value, n=100), by_criterion(value, n=600)
    return f"""At n = 100 AIC's success rate is above BIC's, at {short("aic")} against {short("bic")}. By n = 600 BIC
        has reached {long("bic")}, while AIC stays at {long("aic")}."""


@with_figure("success")
def arma_starts(value: Lookup) -> str:
    default, harder = by_criterion(value, starts=0), by_criterion(value, starts=30)
    return f"""It does for AIC, whose success rate falls from {default("aic")} to {harder("aic")} with 30 more starts.
        BIC's hardly moves: it is {default("bic")} without them and {harder("bic")} with them."""


@with_figure("relative")
def average_or_choose(value: Lookup) -> str:
    weak = relative_risk(value, scenario="sparse", snr=0.25)
    strong = relative_risk(value, scenario="sparse", snr=4)
    dense = relative_risk(value, scenario="tapering", snr=4)
    return f"""Nearly always. With three real slopes and a signal-to-noise ratio of 0.25, averaging lowers the median
        risk, relative to the full model's, from {weak("AIC")} to {weak("AIC weights")} with AIC and from {weak("BIC")}
        to {weak("BIC weights")} with BIC. At a ratio of 4, BIC finds those slopes, and averaging gains little
        ({strong("BIC")} to {strong("BIC weights")}). If all ten slopes matter, averaging still helps
        ({dense("AIC")} to {dense("AIC weights")} with AIC), but the full model is best."""


@with_figure("curve")
def bias_variance(value: Lookup) -> str:
    risk, bias = partial(value, "curve", "risk", n=30), partial(value, "curve", "squared_bias", n=30)
    return f"""At n = 30 a cubic's risk of {risk(model="poly(3)")} is mostly squared bias ({bias(model="poly(3)")}), and
        degree 12's risk of {risk(model="poly(12)")} is all variance. Degree 5 has a risk of {risk(model="poly(5)")}.
        The training error falls with every degree."""


@with_figure("success")
def bic_or_ebic(value: Lookup) -> str:
    success = by_criterion(value, regressors=1000)
    return f"""It takes EBIC. Among 1,000 regressors, the lasso's success rate is {success("lasso, EBIC")} with EBIC and
        {success("lasso, BIC")} with BIC. For MCP with at most 20 terms the rates are {success("MCP to 20, EBIC")} and
        {success("MCP to 20, BIC")}. Without that limit, MCP nearly interpolates with under n/2 terms, and even EBIC
        falls to {success("MCP, EBIC")}."""


@with_figure("coverage")
def coverage_after_selection(value: Lookup) -> str:
    coverage = partial(value, "estimates", "coverage", c=3, term="x1")
    return f"""No. When a correlated regressor is borderline (c = 3), x1's interval covers at a rate of
        {coverage(estimator="ols(after=aic)")} after AIC and {coverage(estimator="ols(after=bic)")} after BIC. Without
        selection the rate is {coverage(estimator="ols")}."""


@with_figure("power")
def dw_power(value: Lookup) -> str:
    rejection = partial(value, "tests", "rejection_rate", n=30, test="durbin_watson")
    inconclusive = value("tests", "inconclusive_rate", n=15, rho=0.5, test="dw_bounds")
    return f"""At n = 30 the exact test has a size of {rejection(rho=0)}, and a power of {rejection(rho=0.5)} against
        rho = 0.5. At n = 15 and that rho, the bounds are inconclusive at a rate of {inconclusive}."""


@with_figure("relative")
def events_per_variable(value: Lookup) -> str:
    backward = "backward at 5%"
    success, few, many = partial(value, criterion=backward), relative_risk(value, epv=5), relative_risk(value, epv=20)
    return f"""Backward elimination finds the three true regressors among eight at rates of {success(epv=5)},
        {success(epv=10)} and {success(epv=20)}, so ten events per variable are far from enough for that. At 5 events
        per variable the lasso predicts best: its median risk is {few("lasso")} of the full model's, against
        {few(backward)} for backward elimination and {few("AIC")} for AIC. At 20 these are {many("lasso")},
        {many(backward)} and {many("AIC")}."""


@with_figure("relative")
def fan_li(value: Lookup) -> str:
    success, relative = by_criterion(value, n=480), relative_risk(value, n=480)
    small = by_criterion(value, "prediction", "risk", n=30)
    return f"""In large samples they do. At n = 480 SCAD and MCP find the true model at rates of {success("SCAD")} and
        {success("MCP")}, against the lasso's {success("lasso")}. SCAD's median risk is then {relative("SCAD")} of the
        full model's, against {relative("true model")} for the true model and {relative("lasso")} for the lasso. At
        n = 30 the lasso has the lower mean risk, {small("lasso")} against SCAD's {small("SCAD")}."""


@with_figure("forecast")
def forecast_gain(value: Lookup) -> str:
    mse = partial(value, "forecasts", "mse", n=200, rho=0.9)
    plain, corrected = partial(mse, estimator="ols"), partial(mse, estimator="prais_winsten")
    return f"""At n = 200 and rho = 0.9 it cuts the one-step mean squared error from {plain(horizon=1)} to
        {corrected(horizon=1)}. Ten steps ahead little of the gain is left: the error falls from {plain(horizon=10)} to
        {corrected(horizon=10)}."""


@with_figure("rmse")
def gls_family(value: Lookup) -> str:
    rmse = partial(value, "estimates", "rmse", n=50, rho=0.9, term="x1")
    random, trend = partial(rmse, scenario="autocorrelated x"), partial(rmse, scenario="trend")
    return f"""At n = 50 and rho = 0.9, Prais-Winsten cuts the slope's RMSE from {random(estimator="ols")} to
        {random(estimator="prais_winsten")}. With a trend it gains little ({trend(estimator="ols")} to
        {trend(estimator="prais_winsten")}), and Cochrane-Orcutt, at {trend(estimator="cochrane_orcutt")}, is worse than
        least squares."""


@with_figure("success")
def holdout_or_cv(value: Lookup) -> str:
    success, risk = by_criterion(value, n=100), by_criterion(value, "prediction", "risk", n=100)
    return f"""Cross-validation does better at both. At n = 100 it finds the cubic at a rate of {success("5-fold CV")},
        against {success("hold-out")}, and its mean risk is {risk("5-fold CV")}, against {risk("hold-out")}. The
        one-standard-error rule lifts its success rate to {success("5-fold CV, 1se")}."""


@with_figure("success")
def hurvich_tsai(value: Lookup) -> str:
    short, long = by_criterion(value, n=23, longest=20), by_criterion(value, n=200, longest=20)
    ahead = partial(value, "horizons", n=23, longest=20, horizon=1)
    return f"""It helps greatly. At n = 23 with orders up to 20, AICc finds the AR(2) at a rate of {short("aicc")}, AIC
        at {short("aic")} and BIC at {short("bic")}. AIC's one-step mean squared error is
        {ahead("relative_mse", criterion="aic")} times AICc's, and its 95% interval covers at a rate of
        {ahead("coverage", criterion="aic")}, against {ahead("coverage", criterion="aicc")}. By n = 200 BIC is ahead of
        AICc, by {long("bic")} to {long("aicc")}. The design has not been checked against the paper, nor these rates
        against its table."""


@with_figure("misfit")
def ignored_autocorrelation(value: Lookup) -> str:
    ignored = by_criterion(value, "success", "overfit_rate", n=240, max_error_ar=0)
    chosen = by_criterion(value, "success", "overfit_rate", n=240, max_error_ar=1)
    return f"""Yes. At n = 240 AIC overfits at a rate of {ignored("aic")}, and even BIC at {ignored("bic")}. Choosing
        the error order too brings these down to {chosen("aic")} and {chosen("bic")}."""


@with_figure("success")
def leave_many_out(value: Lookup) -> str:
    success = partial(value, scenario="one slope")
    one, many = partial(success, criterion="leave one out"), partial(success, criterion="leave many out")
    return f"""Yes. With one real slope at n = 40, leaving many out has a success rate of {many(n=40)}, and leaving one
        out {one(n=40)}. At n = 320 the first has risen to {many(n=320)}, while the second is still {one(n=320)}."""


@with_figure("efficiency")
def ma_prediction(value: Lookup) -> str:
    efficiency = by_criterion(value, "prediction", "efficiency", n=800)
    return f"""AIC does. At n = 800 its efficiency is {efficiency("aic")}, and BIC's is {efficiency("bic")}. BIC's
        heavier penalty keeps too few lags of what is really an infinite autoregression."""


@with_figure("success")
def min_or_1se(value: Lookup) -> str:
    success, relative = by_criterion(value, n=200), relative_risk(value, n=200)
    return f"""At n = 200 it lifts the rate of finding the true model from {success("min")} to {success("1se")}, and
        multiplies the risk by a median of {relative("1se")}. That cost comes from shrinkage alone: refitted by least
        squares, the same models have {relative("1se, refitted")} of the risk of `min`."""


@with_figure("success")
def noise_ar_arma(value: Lookup) -> str:
    noise = by_criterion(value, n=480, scenario="white noise")
    short = value(n=30, scenario="ARMA(1,1)", criterion="bic")
    return f"""At n = 480 BIC tells all three apart. It finds white noise at a rate of {noise("bic")}, against AIC's
        {noise("aic")}. At n = 30 BIC finds the ARMA(1,1) at a rate of only {short}."""


@with_figure("success")
def r_study(value: Lookup) -> str:
    strong, weak = partial(value, scenario="strong"), partial(value, scenario="weak")
    return f"""Yes. BIC's success rate is {strong(n=30)} and {strong(n=100)} for the strong quartic at n = 30 and 100,
        and {weak(n=1000)} for the weak one at n = 1,000. The bands show how imprecise 100 replications are."""


@with_figure("success")
def r_study_dorng(value: Lookup) -> str:
    return f"""Yes. BIC's success rate is {value(n=100)} at n = 100. So weak a term is seldom found even at n = 1,000,
        where the rate is {value(n=1000)}."""


@with_figure("success")
def regressor_choice(value: Lookup) -> str:
    easy = by_criterion(value, n=320, scenario="independent")
    hard = by_criterion(value, n=20, scenario="correlated")
    return f"""With independent regressors at n = 320, BIC finds the subset at a rate of {easy("bic")}, AIC at
        {easy("aic")} and adjusted R² at {easy("adj_r2")}. With correlated ones at n = 20, even BIC manages only
        {hard("bic")}."""


@with_figure("relative")
def subset_or_lasso(value: Lookup) -> str:
    weak, strong = relative_risk(value, snr=0.25), relative_risk(value, snr=6)
    return f"""At a signal-to-noise ratio of 0.25 the lasso beats both subset methods. The median risk, relative to the
        lasso's, is {weak("best subset")} for best subset, {weak("forward")} for forward selection and
        {weak("relaxed lasso")} for the relaxed lasso. At a ratio of 6 these are {strong("best subset")},
        {strong("forward")} and {strong("relaxed lasso")}. So the relaxed lasso is near the best at both ends."""


@with_figure("success")
def var_order(value: Lookup) -> str:
    short, long = by_criterion(value, n=80), by_criterion(value, n=640)
    return f"""At n = 40 the best is FPE, with a success rate of {value(n=40, criterion="fpe")}. At n = 80 AICc has
        {short("aicc")} and AIC {short("aic")}, but BIC only {short("bic")}. By n = 640 HQ has reached {long("hq")},
        while AIC levels off at {long("aic")}. The sequential rule stays at {long("sequential")}, since each of its six
        needless likelihood-ratio tests may reject by chance."""
