package results

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// percentilePattern matches p99, p99.9 and p999, with or without a distribution's prefix.
var percentilePattern = regexp.MustCompile(`^(\w+\.)?p(\d{1,2}(?:\.\d{1,6})?|99\d{1,4}|100)$`)

// otherWords leads from a word that people use to the metric that they mean.
var otherWords = map[string]string{
	"latency": "p99", "median": "p50", "mean": "p50", "avg": "p50", "throughput": "rate", "loss": "lost",
	"duplicates": "duplicated", "errors": "rejected", "downtime": "outage", "lag": "lag.p99", "confirm": "confirm.p99",
}

// MetricNamed finds one of Metrics, or any percentile of a latency, in any letter case.
// The error for an unknown name offers the nearest known one.
func MetricNamed(name string) (Metric, error) {
	lower := strings.ToLower(name)
	nearest, least := "", 0
	for _, metric := range Metrics {
		distance := editDistance(lower, metric.Name)
		if distance == 0 {
			return metric, nil
		}
		if nearest == "" || distance < least {
			nearest, least = metric.Name, distance
		}
	}
	if metric, ok := percentileNamed(lower); ok {
		return metric, nil
	}
	if meant, ok := otherWords[lower]; ok {
		nearest = meant
	} else if least > max(2, len(lower)/2) {
		return Metric{}, fmt.Errorf("no metric is called %q; there are: %s", name, metricNames())
	}
	return Metric{}, fmt.Errorf("no metric is called %q; did you mean %s?", name, nearest)
}

func percentileNamed(name string) (Metric, bool) {
	parts := percentilePattern.FindStringSubmatch(name)
	if parts == nil {
		return Metric{}, false
	}
	digits := parts[2]
	if len(digits) > 2 && strings.HasPrefix(digits, "99") && digits[2] != '.' {
		digits = "99." + digits[2:]
	}
	percentile, _ := strconv.ParseFloat(digits, 64)
	for _, d := range []distribution{endToEnd, confirm, scheduleLag} {
		// Below the tenth, a percentile is far more likely a slip (p9 for p99) than a wish.
		if d.prefix == parts[1] && percentile >= 10 {
			return d.at(percentile), true
		}
	}
	return Metric{}, false
}

func metricNames() string {
	var names []string
	for _, metric := range Metrics {
		names = append(names, metric.Name)
	}
	return strings.Join(names, ", ")
}

// editDistance counts the insertions, deletions and changes of a byte that turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal, row[j+1] = row[j+1], min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
