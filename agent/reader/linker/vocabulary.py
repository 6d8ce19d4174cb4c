"""General business vocabulary: what people call the things that files name otherwise."""

from .words import Word, stem


def _pairs(text: str) -> dict[str, str]:
    return {short: full for entry in text.split() for shorts, full in [entry.split(":")] for short in shorts.split(",")}


ABBREVIATIONS = _pairs(
    """amt:amount qty,qnty:quantity dept:department cust:customer dt:date ts:time yr,yrs:year mins:minute h,hr,hrs:hour
    sec,secs:second src:source loc:location no,nr,num,nbr,n:number cnt:count pct,perc,percentage:percent emp:employee
    org:organisation organization:organisation desc,descr:description cat:category prod:product acct:account
    addr:address mgr:manager rev:revenue exp:experience perf:performance resp:response txn,trx,tx:transaction
    inv:invoice bal:balance disc:discount avg:average wt:weight temp:temperature ctry,cntry:country ppl:person
    appt:appointment pmt,pymt:payment mo,mth,mos:month wk,wks:week qtr:quarter val:value vol:volume dur:duration
    dest:destination orig:origin conv:conversion impr,imps:impression sub,subs:subscription curr,ccy:currency
    rep,reps:representative lvl:level grp:group sqft:area dob:birth dr,doc:doctor color:colour
    center:centre promo:promotion comp:compensation attn:attendance stat:status ver:version
    kilo,kilos,kilograms,kgs:kg kilometres,kilometers,kms:km mi:mile lbs:lb dist:distance mfr:manufacturer
    whse,wh:warehouse biz:business svc:service cd:code ref:reference"""
)

# Each word on the left may stand for the others there, or, less surely, for those on the right, in that order.
SYNONYMS = """
revenue sales turnover takings gmv proceeds : amount income total billing receipts charge fare value paid
income earnings : revenue salary amount
spend spending expense expenditure outlay : cost amount total paid debit revenue sales
cost : expense spend price fee charge amount
money dollar euro cash : revenue sales amount total spend cost salary earnings value takings fee bill
value worth : amount total revenue sales price
size : amount total value revenue area quantity
amount : total revenue sales value
bill billing charge : amount fee total cost
sell : revenue sales amount total
salary pay wage compensation payroll : earnings income
earn : salary pay wage earnings income revenue sales amount
quantity unit volume piece :
price : cost fare fee
fee charge : cost fare
profit : earnings
discount markdown rebate :
coupon promotion voucher :
customer client buyer shopper : account organisation company member user guest
member subscriber user guest : customer
company organisation business firm : customer account client vendor employer
supplier vendor merchant payee seller :
employee staff worker personnel :
salesperson salespeople salesman representative seller : agent owner
agent assignee technician : assigned owner representative
doctor physician clinician : provider
teacher instructor tutor professor lecturer : taught
student pupil learner :
product item sku article :
category type kind class : segment group
genre : category type
department team division : function
office location site branch : city store
store shop outlet : branch location
region territory : area zone
area zone district neighbourhood neighborhood : region
country nation nationality citizenship : origin
city town : location
state province :
channel source medium : platform
carrier courier shipper :
brand manufacturer maker :
plan tier package : level
level grade seniority : tier rank
role position title job :
status state stage : outcome result
priority severity urgency :
gender sex :
rating score star : grade satisfaction csat
satisfaction csat : rating score nps
mark grade : score
duration length runtime : time minute hour day second
time long : duration runtime minute hour day second length
kg lb : weight
km mile : distance
distance mileage : mile km kilometre kilometer
usage consumption : kwh
energy electricity : usage consumption kwh
stock inventory : quantity
visit session : traffic appointment
weight mass weigh : kg lb
tenure : experience
old : age
tall : height
transaction order purchase : expense payment sale
ticket case request incident : issue
shipment delivery parcel consignment : package
booking reservation appointment :
appointment visit consultation :
trip ride journey :
deal opportunity :
lead prospect :
invoice bill :
property listing home house :
vehicle car automobile :
course subject : class module
campaign advert : ad
reading measurement :
subscription subscriber : account customer
payment : transaction expense
industry sector vertical :
description : details
name : title
response reply answer respond :
hire join joiner recruit : start signup
signup register enrol enroll : join start created
leave left leaver quit lost resign depart exit termination terminate attrition : term end
churn cancel cancellation :
create open raise submit log file : received
resolve resolution solve fix : close
ship dispatch :
remote wfh :
birth born :
"""
# Words for values, which files write in many ways.
VALUE_SYNONYMS = """
woman female lady girl : f w
man male boy : m
current currently existing : active employed
leave left leaver quit resign depart former terminate : inactive exited
cancel churn :
unpaid outstanding :
late delay overdue :
win won :
lose lost :
lost : inactive exited left terminate resign
fail unsuccessful :
return refund :
reject deny refuse :
complete finish done :
online web internet :
us usa america american : united_states
uk britain british : united_kingdom gb
french : france
german : germany
spanish : spain
italian : italy
dutch : netherlands
swiss : switzerland
swedish : sweden
danish : denmark
polish : poland
irish : ireland
chinese : china
canadian : canada
mexican : mexico
"""
# A column is still fully named when these are left out.
OPTIONAL_WORDS = {
    stem(word)
    for word in """id name key code reference number count is has was flag at on of the to in by per total usd eur gbp
    percent minute hour day second year month kg lb km cm g ms full amount value""".split()
}
# In "line amount" or "net total", it is the amount that is named.
PLAIN_MODIFIERS = {stem(word) for word in "line item net gross grand final order transaction invoice".split()}
TIME_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
PERSON_WORDS = """customer client employee representative agent assigned owner manager user member person
    student teacher doctor provider patient driver author buyer seller guest donor player tenant
    cashier operator writer artist director coach nurse name""".split()
MONEY_WORDS = {"dollar", "money", "euro", "cash", "usd"}
MONEY_NOUNS = "expense payment fee charge bill wage donation gift refund receipt purchase".split()
AMOUNT_WORDS = "revenue sales amount total spend salary mrr cost value worth earnings price".split()


def _related(text: str) -> dict[str, dict[str, float]]:
    related: dict[str, dict[str, float]] = {}
    for line in text.strip().splitlines():
        same, looser = (part.split() for part in line.split(":"))
        for word in same:
            found = related.setdefault(stem(word), {})
            for other, quality in [*((w, 0.86) for w in same), *((w, 0.8 - 0.02 * at) for at, w in enumerate(looser))]:
                key = " ".join(map(stem, other.split("_")))
                found[key] = max(quality, found.get(key, 0))
    return related


IDIOMS = {
    tuple(map(stem, idiom.split("_"))): meaning
    for idiom, meaning in _pairs(
        "from_home,at_home,remotely:remote signed_up:signup on_hand,in_stock:stock"
        " square_feet,square_footage,sq_ft:sqft"
        " u_._s:usa per_cent:percent"
    ).items()
}
RELATED = _related(SYNONYMS)
RELATED_VALUES = _related(VALUE_SYNONYMS)


def with_idioms(words: list[Word]) -> list[Word]:
    """The words, with each idiom as the one word that it means."""
    for idiom, meaning in IDIOMS.items():
        for at in range(len(words) - len(idiom), -1, -1):
            span = words[at : at + len(idiom)]
            if tuple(stem(word.text) for word in span) == idiom:
                words = [*words[:at], Word(meaning, span[0].start, span[-1].end), *words[at + len(idiom) :]]
    return words


def canonical(word: str) -> str:
    return stem(ABBREVIATIONS.get(word) or word)
