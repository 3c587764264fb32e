"""Compare mcsel with theory, R and published tables."""

import argparse
import re

import against_r
import arima
import forecasts
import glm
import penalised
import published
import series
import theory
from compare import HERE, Unavailable, markdown

CHECKS = (
    theory.f_law, theory.beta_law, theory.aic_limits, theory.autocorrelation, theory.test_size,
    against_r.same_streams, against_r.other_streams, forecasts.chosen_forecasts,
    glm.glm_searches, glm.separation,
    arima.air_passengers, arima.auto_arima_choices, series.var_choices, series.unit_root_statistics,
    published.kleiber_zeileis, published.tian_hurvich_simonoff, published.tian_in_plain_numpy, published.xu_mcleod,
    published.shao, penalised.fan_li, penalised.fan_li_logistic, penalised.zou_hastie,
    penalised.zou_hastie_without_mcsel,
)  # fmt: skip


def main() -> None:
    checks = {check.__name__: check for check in CHECKS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of {', '.join(checks)}")
    parser.add_argument("--write", action="store_true", help="replace the tables of docs/validation.md")
    asked = parser.parse_args()
    if unknown := [name for name in asked.names if name not in checks]:
        parser.error(f"there is no check {unknown[0]}")

    page = HERE.parent / "docs" / "validation.md"
    text = page.read_text(encoding="utf-8")
    print("Each entry is ours / theirs (the difference in Monte Carlo errors).")
    for name in asked.names or checks:
        print(f"\n## {name}\n", flush=True)
        try:
            table = markdown(checks[name]())
        except Unavailable as reason:
            print(f"Skipped. {reason}")
            continue
        print(table)
        text = re.sub(rf"(?s)<!-- {name} -->.*?<!-- end -->", f"<!-- {name} -->\n{table}\n<!-- end -->", text)
    if asked.write:
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
