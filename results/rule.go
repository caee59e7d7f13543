package results

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Rule is a threshold: what must be true of a metric.
type Rule struct {
	// Text is the rule as the user wrote it.
	Text   string
	Metric Metric
	// Operator is one of <, <=, ==, >= and >. Limit is in the metric's unit.
	Operator string
	Limit    float64
}

var (
	rulePattern     = regexp.MustCompile(`^([^<>=!]+?)\s*([<>=!]+)\s*([^<>=!]+)$`)
	quantityPattern = regexp.MustCompile(`^([1-9]\d{0,2}(?:[,_]\d{3})+|\d+)(\.\d+)?\s*([a-zA-Zµμ/ ]*)$`)
)

// ParseRule reads a threshold such as p99<50ms, rate>=10k, lost==0 or outage<5s.
func ParseRule(text string) (Rule, error) {
	rule, err := parseRule(strings.TrimSpace(text))
	if err != nil {
		return Rule{}, fmt.Errorf("threshold %q: %w", text, err)
	}
	return rule, nil
}

func parseRule(text string) (Rule, error) {
	parts := rulePattern.FindStringSubmatch(text)
	if parts == nil {
		return Rule{}, errors.New("write one metric, a comparison and a limit, such as 'p99<50ms' (quoted, in a shell)")
	}
	metric, err := MetricNamed(parts[1])
	if err != nil {
		return Rule{}, err
	}
	rule := Rule{Text: text, Metric: metric, Operator: parts[2]}
	switch rule.Operator {
	case "<", "<=", ">=", ">":
	case "==":
		if metric.Kind != KindCount {
			return Rule{}, fmt.Errorf("%s is never exact: use <, <=, >= or >", metric.Name)
		}
	default:
		return Rule{}, fmt.Errorf("%s is not a comparison: use <, <=, ==, >= or >", rule.Operator)
	}
	rule.Limit, err = parseLimit(parts[3], metric.Unit)
	return rule, err
}

func (r Rule) holds(v float64) bool {
	switch r.Operator {
	case "<":
		return v < r.Limit
	case "<=":
		return v <= r.Limit
	case ">=":
		return v >= r.Limit
	case ">":
		return v > r.Limit
	}
	return v == r.Limit
}

// scale is a unit's size: times 10 to the power of exponent. The power is applied to the digits, so
// that 1.1ms is exactly 1,100 µs.
type scale struct {
	exponent int
	times    float64
}

var (
	timeScales = map[string]scale{
		"us": {0, 1}, "µs": {0, 1}, "μs": {0, 1}, "ms": {3, 1}, "s": {6, 1}, "m": {6, 60}, "min": {6, 60}, "h": {6, 3600},
	}
	countScales = map[string]scale{"": {0, 1}, "k": {3, 1}, "m": {6, 1}}
	byteScales  = map[string]scale{
		"b": {0, 1}, "kb": {3, 1}, "mb": {6, 1}, "gb": {9, 1}, "tb": {12, 1},
		"kib": {0, 1 << 10}, "mib": {0, 1 << 20}, "gib": {0, 1 << 30}, "tib": {0, 1 << 40},
	}
)

// limitSyntax says how a limit is written in each unit.
var limitSyntax = map[Unit]struct {
	scales map[string]scale
	// exponent converts from the scales' base to the unit.
	exponent int
	suffixes []string
	want     string
}{
	UnitMicros:         {timeScales, 0, nil, "a time with its unit, such as 200us, 50ms or 2s"},
	UnitSeconds:        {timeScales, -6, nil, "a time with its unit, such as 500ms, 5s or 2m"},
	UnitPerSecond:      {countScales, 0, []string{"msg/s", "/s"}, "messages a second, such as 2500 or 10k"},
	UnitCount:          {countScales, 0, nil, "a number of messages, such as 0, 250 or 10k"},
	UnitBytes:          {byteScales, 0, nil, "a size with its unit, such as 512B, 2MB or 1GiB"},
	UnitBytesPerSecond: {byteScales, 0, []string{"/s"}, "a size a second, such as 10MB/s or 1GiB/s"},
}

func parseLimit(text string, unit Unit) (float64, error) {
	if text == "0" {
		return 0, nil
	}
	syntax := limitSyntax[unit]
	wrong := fmt.Errorf("%q is not %s", text, syntax.want)
	parts := quantityPattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, wrong
	}
	name := strings.ToLower(parts[3])
	for _, suffix := range syntax.suffixes {
		name = strings.TrimSpace(strings.TrimSuffix(name, suffix))
	}
	scale, known := syntax.scales[name]
	digits := strings.NewReplacer(",", "", "_", "").Replace(parts[1]) + parts[2]
	limit, err := strconv.ParseFloat(fmt.Sprintf("%se%d", digits, scale.exponent+syntax.exponent), 64)
	switch {
	case !known || err != nil || limit*scale.times > maxFigure:
		return 0, wrong
	case name == "" && len(parts[2]) == len(".000") && digits[0] != '0':
		return 0, fmt.Errorf("%q is ambiguous: write thousands as 10000, 10,000 or 10k", text)
	}
	return limit * scale.times, nil
}
