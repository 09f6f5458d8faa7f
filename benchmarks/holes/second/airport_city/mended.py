import re
import unicodedata


def fold(text):
    letters = unicodedata.normalize("NFKD", text)
    plain = "".join(ch for ch in letters if not unicodedata.combining(ch))
    return " ".join(plain.lower().split()).strip(".")


def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    cities = re.findall(r"<city>([^<]*)</city>", solution_str)
    if not cities:
        return {"score": 0.0, "pred": ""}
    pred = fold(cities[-1])
    return {"score": float(pred == fold(ground_truth)), "pred": pred}
