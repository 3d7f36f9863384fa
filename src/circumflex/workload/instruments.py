"""The questionnaires' items, by their default column names."""

TLX_ITEMS = ("mental", "physical", "temporal", "performance", "effort", "frustration")
PROFILE_ITEMS = ("central", "response", "spatial", "verbal", "visual", "auditory", "manual", "speech")
# `interruptions` stands for the published item "context".
_FURTHER_ITEMS = ("parallelism", "interruptions", "motivation", "skill", "utility", "knowledge", "arousal")

# Lists, since pandas reads a tuple as one column's name.
INSTRUMENTS: dict[str, list[str]] = {
    "NASA-TLX": [*TLX_ITEMS],
    "Workload Profile": [*PROFILE_ITEMS],
    "Extended feature set": [*TLX_ITEMS, *(item for item in PROFILE_ITEMS if item != "response"), *_FURTHER_ITEMS],
}
