"""The words of asking, as opposed to the words of any data. Each line is: tag, meaning, phrases."""

from .words import stem

PHRASES = """
function sum: total, totals, sum, sums, summed, in total, add up, added up, sum up, cumulative, aggregate, grand total
function mean: average, averages, avg, mean, on average, typical, typically, averaged
function median: median, medians
function std: standard deviation, std dev, stddev, stdev, std
function range: range
function percentile: percentile, p10, p25, p50, p75, p80, p90, p95, p99
function summary: statistics, stats, summary statistics, summary stats, descriptive statistics, quartiles
function outliers: outliers, outlier
function skew: skew, skewness, skewed
count -: how many, number of, numbers of, count, counts, rowcount, row count, count of
count -: no of, no . of, # of, #, num of, frequency, how often, tally
count people: headcount, head count
much -: how much, how big, how large
together -: altogether, overall, combined, together, all together, in all, all time, all up, grand
together -: across all, to date, all told
distinct -: different, distinct, unique, separate
extreme high: most, highest, largest, biggest, greatest, max, maximum, peak, leading, strongest, maximal
extreme low: least, lowest, smallest, fewest, min, minimum, bottom, weakest, minimal
extreme top: top
extreme best: best, best performing, top performing
extreme worst: worst, worst performing, poorest
extreme high count: most common, most frequent, most popular, busiest, commonest, most often, most frequently
extreme high count: most commonly, most used
extreme low count: least common, least frequent, least popular, quietest, rarest, least often
extreme high amount: best selling, bestselling, top selling, best seller, best sellers, highest grossing
extreme low amount: worst selling
extreme high price: most expensive, priciest, dearest, costliest
extreme low price: cheapest, least expensive
extreme high age: oldest, eldest
extreme low age: youngest
extreme high date: latest, newest, most recent, most recently
extreme low date: earliest
extreme high long: longest, slowest
extreme low long: shortest, fastest, quickest
extreme high weight: heaviest
extreme low weight: lightest
extreme high height: tallest
extreme high temperature: hottest, warmest
extreme low temperature: coldest, coolest
extreme high depth: deepest
extreme high distance: furthest, farthest
extreme low distance: nearest, closest
compare >: over, above, more than, greater than, higher than, larger than, bigger than, exceeding, exceed, exceeds, >
compare >: exceeded, in excess of
compare >=: at least, >=, no less than, no fewer than, minimum of
compare <: under, below, less than, fewer than, lower than, smaller than, <
compare <=: at most, <=, up to, no more than, within
compare =: =, equal to, equals, exactly
compare !=: !=
compare > age: older than
compare < age: younger than
compare > long: longer than, slower than
compare < long: shorter than, faster than, quicker than
compare > price: more expensive than
compare < price: cheaper than
compare > weight: heavier than
compare < weight: lighter than
compare > height: taller than
compare > temperature: hotter than, warmer than
compare < temperature: colder than
compare > depth: deeper than
onward >=: or more, or higher, or above, or over, or greater, or better, or longer, or older, and up, and above, +
onward >=: and over, or later, or after, onwards, onward
onward <=: or less, or fewer, or lower, or below, or under, or worse, or younger, and below, and under, or earlier
sign >: positive
sign <: negative
when >: after, later than
when >=: since, on or after
when <: before, prior to, earlier than
when <=: until, till, on or before
between -: between
from -: from
to -: to, through, thru
not -: not, n't, no, non, never, without, w/o, excluding, exclude, except, other than, apart from, outside, ignoring
not -: ignore, lack, lacking, lacks, dont, didnt, doesnt, havent, hasnt, arent, werent, isnt, wasnt, besides, neither
not -: leave out, leaving out, drop the, take out, minus the
blank -: left blank, left empty, blank, blanks, missing, empty, null, nulls
contains contains: contain, contains, containing, mention, mentions, mentioning, substring
contains contains: with the word, have the word, has the word
contains starts_with: starts with, start with, starting with, begins with, begin with, beginning with
contains ends_with: ends with, end with, ending with, ending in
by by: by, across, grouped by, group by, groupby, broken down by, break down by, breakdown by, broken out by, split by
by by: according to, based on, depending on, aggregated by, segmented by, in terms of
by per: per
by each: each, every, for each, in each, for every, of each, from each, at each
grain day: day, days, daily, day by day, day to day
grain week: week, weeks, weekly, week by week, week to week
grain month: month, months, monthly, month by month, month to month
grain quarter: quarter, quarters, quarterly
grain year: year, years, yearly, annual, annually, year by year, year to year
grain weekday: weekday, day of week, day of the week, days of the week
weekday 0: monday, mondays
weekday 1: tuesday, tuesdays
weekday 2: wednesday, wednesdays
weekday 3: thursday, thursdays
weekday 4: friday, fridays
weekday 5: saturday, saturdays
weekday 6: sunday, sundays
weekday 5 6: weekend, weekends
weekday 0 1 2 3 4: on weekdays, on a weekday
grain hour: hour of day, hour of the day, time of day, hourly
trend -: over time, trend, trends, trending, across time, through time, timeline, time series, evolve, evolved
trend -: evolution, over the years
growth -: growth, grow, grew, grown, change, changed, changes, increase, increased, decrease, decreased, go up, went up
growth -: decline, declined, drop, dropped, rise, rose, growth rate, percent change, percentage change, % change
growth year: yoy, year over year, year on year
growth quarter: qoq, quarter over quarter, quarter on quarter
growth month: mom, month over month, month on month
growth week: wow, week over week, week on week
share -: %, percent, percentage, percentages, pct, share, shares, proportion, fraction, portion, per cent
rate -: rate, rates
among -: among, amongst, out of
versus -: vs, v, v/s, versus, against, compare, compared, comparing, comparison, compared to, compared with, than
difference -: difference, gap, differ, more, less, fewer, higher, lower, bigger, larger, smaller, greater, better, worse
difference -: ahead of, beat
difference long: longer, shorter, faster, slower
difference weight: heavier, lighter
difference age: older, younger
difference price: cheaper, pricier, dearer, more expensive
analysis correlation: correlation, correlate, correlated, correlates, correlations, relationship, relation, related
analysis correlation: relate, relates, corr, associated, association, linked, pearson, go with, move together
analysis correlation: go up with, goes up with, rise with, increase with, increases with, vary with, varies with
analysis correlation: link between, connection between
analysis spearman: spearman
analysis t_test: t test, ttest, significant, significantly, significance
analysis anova: anova
analysis chi_square: chi square, chi squared, independent of
analysis normality: normally distributed, normality, normal distribution
analysis regression: regression, regress
ask which: which
ask what: what, whats
ask who: who, whom, whos
ask when: when
ask where: where
ask long: how long, how fast, how quickly
ask age: how old
list -: list, enumerate
sort -: sort, sorted, order by, ordered by, rank, ranked, ranking, sorting
direction descending: descending, desc, decreasing, highest first, largest first, highest to lowest, high to low
direction descending: largest to smallest, most to least, biggest first, in descending order, descending order
direction ascending: ascending, asc, increasing, lowest first, smallest first, lowest to highest, low to high
direction ascending: smallest to largest, in ascending order, ascending order
direction descending: latest to earliest, newest to oldest, newest first, latest first, most recent first
direction ascending: earliest to latest, oldest to newest, earliest first, chronologically, chronological order
direction label: alphabetical, alphabetically, in alphabetical order, alphabetical order
chart bar: bar, bars, barchart, barplot, bargraph, column chart, column graph, column charts
chart line: line, lines, linechart, lineplot, linegraph, trendline
chart area: area chart, area graph, area plot
chart scatter: scatter, scatterplot, scatterplots, scattergram, scatterchart
chart scatter: xy plot, xy chart, xyplot, dot plot, bubble
chart histogram: histogram, histograms, hist
chart box: box, boxplot, boxplots, box and whisker, box and whiskers
chart pie: pie, piechart, donut, doughnut
chart heatmap: heatmap, heat map
chart -: chart, charts, plot, plots, plotted, graph, graphs, graphed, visualise, visualize, visualisation, draw
chart -: axes, visualization, diagram, viz, plotting
spread -: distribution, distributions, distributed, spread
colour -: color, colour, colored, coloured, colors, colours, coloring, colouring, legend, hue, color coded, shaded
facet -: facet, facets, faceting, faceted, small multiples, panel, panels, subplot, subplots, trellis, separately
stacked -: stacked, stack
log -: log scale, logarithmic, log axis
axis x: x axis, x, horizontal axis
axis y: y axis, y, vertical axis
bins count: bins, buckets, number of bins
bins width: bin width, bin size, binned, bin, intervals, interval, increments, bucket size, rounded to, steps of
describe -: describe, overview, summarise, summarize, summary, columns, fields, schema
again -: what about, how about, same, same thing, instead, now, again, also, then
only -: only, just, alone
them -: them, those, these, they, their, theirs, her, his, she, he, him, its, of that, of which
it -: it, that, there, this
rows -: row, rows, record, records, entry, entries, observation, observations, data points, line items, times
rows people: people, person, persons, ppl, individuals, folks, employees, employee, staff, workers
rows thing: stuff, thing, things, item, items, one, ones
why -: why, reason, reasons, cause, caused, causes, because, forecast, predict, will, should we, should i, recommend
and -: and, &, plus, as well as, along with, but
or -: or, nor
both -: both
new -: new
be -: done, is, are, was, were, be, been, being, 're, do, does, did, 've, 'd, get, gets, got, ended up, end up
have -: tied up, featuring, took part, take part, taken part, participated, participate, looked after
have -: flagged for, flagged as, marked as, caused by, due to
have -: look after, looks after, in charge of, responsible for, described as, known as
have -: have, has, had, having, with, w/, any, include, includes, including, included, incl, use, uses, used, using
of -: of, over all
in -: via, in, for, at, on, during, inside, into
pause -: ,, :, (, ), .
stop -: ?, ;
"""
# These can change no answer.
FILLER = """a an the 's 'm 'll i me my we us our ours you your please pls plz thanks thank kindly can could
    would may should might want wanted need needs like know see tell show shown shows showing give gives find
    display return report filter select provide calculate compute determine identify check look looking pull fetch let
    lets help quick quickly hey hi ok okay so well all entire whole everyone everything everybody anything
    anyone something ever actually really roughly approximately approx about around how as out up down if
    whether whose data dataset table file csv sheet spreadsheet database catalog catalogue here figure
    figures number numbers result results info information details breakdown split break broken grouped
    group respectively corresponding named called titled value values listed filled available present exist
    exists far strongly strong closely much single individual given various many some such kind sort wise
    basis currently current ago side to yet already across overall altogether tend tends generally
    usually going actual exact exactly company business belong belongs located based living live lives
    coefficient statistically linear terms off per versus level mix s re ballpark wondering curious
    basically gimme thx lifetime period board books system log export general field correspond corresponds
    sure probably maybe um uh hmm question answer idea sense rough grand full complete sat sit sits sitting worth
    away anyway still either inclusive everywhere anywhere"""
# Verbs that only say that a row happened. Data that matches one still takes precedence.
LIGHT_VERBS = """make take bring come go give generate earn sell buy purchase spend pay charge bill place
    put record log book raise open file submit create enter receive handle process manage run hold keep
    carry move shift ship send deliver work serve see treat produce consume close do account represent
    contribute achieve score cost last happen occur appear play offer stock own cover collect add register
    assign belong start attend visit issue order invoice travel drive teach write involve originate fall
    stand reach hit rate average look perform employ operate incur arrive get rent lease borrow lend stay
    pick eat watch read print sign supply source import ring dispatch schedule conduct administer publish
    release launch award grant post net land pull rack clock complete"""
# Said of a chart's looks, or of what it draws anyway.
CHART_FILLER = """create make build render generate produce put add use vertical horizontal clustered
    multiple series axis axes label labels title point points dot dots circle circles mark marks element
    each one different separate separated segregate distinguish differentiate indicate indicating represent
    representing depicting denote encode mapped map coded code sub small next height length proper type
    style format view picture illustrate where geographic them it groups categories variable variables on
    function aggregated simple nice new place identify connect pair scatter tell visual field set general"""

Entry = tuple[str, str]


def _entries() -> dict[tuple[str, ...], Entry]:
    entries: dict[tuple[str, ...], Entry] = {(word,): ("filler", "") for word in FILLER.split()}
    for line in PHRASES.strip().splitlines():
        head, _, phrases = line.partition(": ")
        tag, _, meaning = head.partition(" ")
        for phrase in phrases.split(", "):
            entries[tuple(phrase.split())] = (tag, meaning.strip("-"))
    return entries


LEXICON = _entries()
PHRASE_WORDS = frozenset(word for phrase in LEXICON for word in phrase)
LIGHT_STEMS = frozenset(map(stem, LIGHT_VERBS.split()))
CHART_WORDS = frozenset(map(stem, CHART_FILLER.split()))
SPELLINGS = [phrase[0] for phrase in LEXICON if len(phrase) == 1 and len(phrase[0]) > 4]
SPELLINGS += sorted(word for word in PHRASE_WORDS if len(word) > 8 and (word,) not in LEXICON)
