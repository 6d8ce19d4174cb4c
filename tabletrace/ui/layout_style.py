"""How the page fills its width, and the look of the parts, the overview and Present."""

LAYOUT = """<style>
[data-testid="stMainBlockContainer"], [data-testid="stBottomBlockContainer"] {
  padding-inline: clamp(1rem, 3.2vw, 5rem); }
[data-testid="stBottomBlockContainer"] { padding-bottom: .9rem; }
.stElementContainer:has(.tt-script) { display: none; }
.st-key-latest-turn { scroll-margin-top: 4.5rem; }
.stApp:has([data-testid="stSidebar"][data-collapsed="false"]) .st-key-supervisor-in-sight { display: none; }
/* The grid's own download has only the rows that are shown. */
.stDataFrame [data-testid="stElementToolbarButton"]:has([aria-label^="Download"]) { display: none; }
/* White words need a darker blue than the one that the dark theme writes in. */
[data-testid^="stBaseButton-primary"]:not(:disabled, :hover), .stMultiSelect [data-tag] { background-color: #0072B2; }
.tt-chart-title { font-weight: 650; }
.tt-warning { color: color-mix(in srgb, currentColor 35%, #d9730d); }
.stElementContainer:has(.tt-fitted) { flex: none; width: auto; }
[data-testid="stCaptionContainer"] { opacity: .75; }
/* Mixed with the text's own colour, each hue is dark on a light page and light on a dark one. */
.stCode code .token.token { color: inherit; }
.stCode code .token.token.string { color: color-mix(in srgb, currentColor 40%, #00A070); }
.stCode code .token.token:is(.number, .boolean) { color: color-mix(in srgb, currentColor 40%, #E06A00); }
.stCode code .token.token:is(.keyword, .function) { color: color-mix(in srgb, currentColor 35%, #1C8BE0); }
.stCode code .token.token.comment { opacity: .75; }

/* Side by side needs room in the column itself, whatever the sidebar takes of the window. */
[class*="st-key-sides-"], [class*="st-key-glance-"], .st-key-samples, .st-key-stage { container-type: inline-size; }
@container (max-width: 640px) {
  [class*="st-key-sides-"] .stColumn { min-width: 100%; }
  [class*="st-key-sides-"] .stHorizontalBlock:has(> .stColumn) { flex-wrap: wrap-reverse; }
}
@container (max-width: 760px) {
  :is([class*="st-key-glance-"], .st-key-samples, .st-key-stage) .stColumn { min-width: 100%; }
}
.st-key-under-box { row-gap: 0; }
[class*="st-key-condition-"] [class*="st-key-values-"] { min-width: 12rem; }
@media (max-width: 640px) {
  [class*="st-key-condition-"] [class*="st-key-values-"] { min-width: 70%; }
  [class*="st-key-condition-"] [class*="st-key-values-"] label { display: none; }
  .st-key-under-box [data-testid="stCaptionContainer"] p { font-size: .75rem; }
}
[class*="st-key-parts-"] .stElementContainer { max-width: 100%; }
[class*="st-key-parts-"] button { text-align: left; }
[class*="st-key-drill-"] .stElementContainer:has(.stSelectbox) { min-width: 11rem; }
[class*="st-key-headlines-"] .stElementContainer { flex: 1 1 45%; min-width: 9rem; }
[class*="st-key-headlines-"] button { padding: .7rem .9rem; min-height: 6rem; }
[class*="st-key-headlines-"] button * { justify-content: start; text-align: left; }
[class*="st-key-headlines-"] strong { display: block; font-size: 1.4rem; overflow-wrap: anywhere; }

[data-testid="stDialog"] :is([role="dialog"], div:has(> [role="dialog"])):has(.st-key-stage) {
  position: fixed; inset: 0; width: 100vw; max-width: none; height: 100dvh; max-height: none; margin: 0;
  border-radius: 0; overflow-y: auto; }
.st-key-stage { padding-inline: clamp(0rem, 2vw - .5rem, 3rem); --size: clamp(1.15rem, 2.3vw, 2.8rem); }
.tt-slide { font-size: var(--size); line-height: 1.35; }
.tt-slide.long { font-size: max(1.05rem, var(--size) * .75); }
.tt-slide-heading { font-size: calc(var(--size) * 1.15); font-weight: 700; line-height: 1.2; }
.tt-slide-aside { font-size: max(.95rem, var(--size) * .58); opacity: .8; }
.st-key-stage .stCode code { font-size: max(.95rem, var(--size) * .75); }
.st-key-stage .modebar-container { display: none; }
.st-key-stage .tt-chart-title { font-size: max(1rem, var(--size) * .6); }
.tt-slide-table { overflow-x: auto; font-size: max(.95rem, var(--size) * .62); font-variant-numeric: tabular-nums; }
.tt-slide-table table { border-collapse: collapse; }
.tt-slide-table :is(th, td) { padding: .2em .7em; text-align: left; border-bottom: 1px solid rgb(128 128 128 / .35); }
.tt-slide-table .number { text-align: right; }
.tt-slide-table caption { caption-side: bottom; padding: .3em .7em; text-align: left; font-size: .8em; color: inherit; }
.tt-graph svg { display: block; width: 100%; max-height: 78vh; }
.tt-graph text { fill: var(--st-text-color); font-size: 18px; text-anchor: middle; dominant-baseline: central; }
.tt-graph .caption { font-size: 15px; text-anchor: start; opacity: .8; }
.tt-graph .node rect { fill: var(--st-secondary-background-color); stroke: var(--st-border-color); stroke-width: 2; }
.tt-graph .busy rect { stroke: var(--st-primary-color); stroke-width: 4; }
.tt-graph .lit rect { fill: #0072B2; stroke: var(--st-primary-color); }
.tt-graph .lit text { fill: #FFF; font-weight: 700; }
.tt-graph :is(.edge, .frame) { fill: none; stroke: var(--st-text-color); stroke-width: 2; opacity: .5; }
.tt-graph .frame { stroke-dasharray: 5 6; }
</style>"""
