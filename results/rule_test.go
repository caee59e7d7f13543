package results_test

import (
	"strings"
	"testing"

	"mqbench/results"
)

func TestParseRule(t *testing.T) {
	for _, c := range []struct {
		text, metric, operator string
		limit                  float64
	}{
		{"p99<50ms", "p99", "<", 50_000},
		{" P99.9 <= 1.1 ms ", "p99.9", "<=", 1100},
		{"p999<200µs", "p99.9", "<", 200},
		{"p9999<2s", "p99.99", "<", 2e6},
		{"p95<1m", "p95", "<", 60e6},
		{"p100<1s", "max", "<", 1e6},
		{"confirm.p99<10ms", "confirm.p99", "<", 10_000},
		{"lag.p75<100us", "lag.p75", "<", 100},
		{"rate>=10k", "rate", ">=", 10_000},
		{"rate>12,500 msg/s", "rate", ">", 12_500},
		{"rate.confirmed>=1.5M/s", "rate.confirmed", ">=", 1.5e6},
		{"rate.bytes>=10MB/s", "rate.bytes", ">=", 1e7},
		{"memory<1MiB", "memory", "<", 1 << 20},
		{"memory<1MB", "memory", "<", 1e6},
		{"written<=0", "written", "<=", 0},
		{"cpu<50us", "cpu", "<", 50},
		{"lost==0", "lost", "==", 0},
		{"dead-lettered<5", "dead-lettered", "<", 5},
		{"outage<5s", "outage", "<", 5},
		{"outage<300ms", "outage", "<", 0.3},
	} {
		rule, err := results.ParseRule(c.text)
		if err != nil || rule.Metric.Name != c.metric || rule.Operator != c.operator || rule.Limit != c.limit {
			t.Errorf("%q is read as %s %s %v, %v", c.text, rule.Metric.Name, rule.Operator, rule.Limit, err)
		}
	}
}

func TestBadRuleNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                "such as 'p99<50ms'",
		"p99":             "quoted, in a shell",
		"p99<":            "a comparison and a limit",
		"p99<1s,lost==0":  "one metric",
		"p99<50":          "a time with its unit",
		"outage<5":        "a time with its unit",
		"memory<512":      "a size with its unit",
		"memory<512M":     "a size with its unit",
		"p99<-1ms":        "a time with its unit",
		"p99<NaN":         "a time with its unit",
		"p99<1,5ms":       "a time with its unit",
		"rate>10ms":       "messages a second",
		"rate>10.000":     "ambiguous",
		"lost<1%":         "a number of messages",
		"p99==5ms":        "never exact",
		"lost=0":          "= is not a comparison",
		"pp99<50ms":       "did you mean p99?",
		"p9<50ms":         "did you mean p9",
		"p101<50ms":       "no metric is called",
		"lsot==0":         "did you mean lost?",
		"confrim.p99<5ms": "did you mean confirm.p99?",
		"throughput>1k":   "did you mean rate?",
		"zzzzzzzzzz>1":    "there are: p50, ",

		"rate>" + strings.Repeat("9", 400): "messages a second",
	} {
		_, err := results.ParseRule(text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), text) {
			t.Errorf("%q gives %v, want the rule and %q", text, err, want)
		}
	}
}

func TestParseTolerance(t *testing.T) {
	for text, want := range map[string]float64{"10%": 0.1, "2.5 %": 0.025, "0": 0} {
		if got, err := results.ParseTolerance(text); err != nil || got != want {
			t.Errorf("%q is read as %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "10", "0.1", "-5%", "100%", "NaN%"} {
		if _, err := results.ParseTolerance(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
