package workloads

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxDuration keeps sums of times far from overflow.
const maxDuration = 30 * 24 * time.Hour

// The rates that a workload may ask for, in messages a second.
const (
	minRate = 0.001
	maxRate = 1e9
)

var (
	quantityPattern = regexp.MustCompile(`^\+?([0-9.][0-9.,_]*(?:e[+-]?[0-9]{1,2})?)\s*([^0-9]*)`)
	numberPattern   = regexp.MustCompile(
		`^(?:(?:0|[1-9][0-9]*(?:_[0-9]+)*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?|\.[0-9]+)(?:e[+-]?[0-9]+)?$`)
	// In much of the world 10.000 is ten thousand.
	dottedThousands = regexp.MustCompile(`^[1-9][0-9]{0,2}\.[0-9]{2}0$`)
	perSecond       = regexp.MustCompile(`\s*(?:msgs?|messages?)?\s*(?:/|per )\s*(?:s|sec|second)$`)
	limitPattern    = regexp.MustCompile(`^p([0-9]{1,2}(?:\.[0-9]+)?|999+)\s*<=?\s*(.*)$`)
)

var (
	numberUnits = map[string]int64{"": 1, "k": 1e3, "m": 1e6}
	sizeUnits   = unitTable(map[int64]string{
		1: " b byte bytes", 1e3: "kb", 1e6: "mb", 1e9: "gb", 1e12: "tb",
		1 << 10: "kib ki", 1 << 20: "mib mi", 1 << 30: "gib gi", 1 << 40: "tib ti",
	})
	timeUnits = unitTable(map[int64]string{
		1: "ns", 1e3: "us µs μs", 1e6: "ms msec millisecond milliseconds", 1e9: "s sec secs second seconds",
		60e9: "m min mins minute minutes", 3600e9: "h hr hrs hour hours", 86400e9: "d day days",
	})
)

func unitTable(names map[int64]string) map[string]int64 {
	table := map[string]int64{}
	for factor, spellings := range names {
		for name := range strings.SplitSeq(spellings, " ") {
			table[name] = factor
		}
	}
	return table
}

// plain puts text in lower case, with single ordinary spaces.
func plain(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// cutQuantity reads a number and its unit from the start of plain text. It is exact, so that 1.1k is 1100.
func cutQuantity(text string) (number *big.Rat, unit, rest string, ok bool) {
	match := quantityPattern.FindStringSubmatch(text)
	if match == nil || len(match[1]) > 40 || !numberPattern.MatchString(match[1]) {
		return nil, "", "", false
	}
	number, ok = new(big.Rat).SetString(strings.NewReplacer(",", "", "_", "").Replace(match[1]))
	return number, strings.TrimSpace(match[2]), text[len(match[0]):], ok
}

func scaled(number *big.Rat, factor int64) float64 {
	value, _ := new(big.Rat).Mul(number, big.NewRat(factor, 1)).Float64()
	return value
}

// parseNumber reads 2.5, 10000, 10,000, 10_000, 1e4, 10k or 1M.
func parseNumber(text string) (float64, error) {
	if dottedThousands.MatchString(plain(text)) {
		return 0, fmt.Errorf("%q is ambiguous: write %s or %s", text, strings.Replace(text, ".", "", 1),
			strings.TrimSuffix(strings.TrimRight(plain(text), "0"), "."))
	}
	number, unit, rest, ok := cutQuantity(plain(text))
	if !ok || rest != "" || numberUnits[unit] == 0 {
		return 0, fmt.Errorf("%q is not a number from 0 up, such as 2.5, 10000, 10,000 or 10k", text)
	}
	return scaled(number, numberUnits[unit]), nil
}

// ParseSize reads a size such as 512, 1 KB (1,000 bytes) or 1KiB (1,024), in any letter case.
func ParseSize(text string) (Size, error) {
	number, unit, rest, ok := cutQuantity(plain(text))
	if ok && sizeUnits[unit] == 0 && sizeUnits[unit+"ib"] != 0 {
		prefix := strings.ToUpper(unit)
		return 0, fmt.Errorf("%q is ambiguous: write %sB for powers of 1,000 or %siB for powers of 1,024", text, prefix, prefix)
	}
	if !ok || rest != "" || sizeUnits[unit] == 0 || dottedThousands.MatchString(plain(text)) {
		return 0, fmt.Errorf("%q is not a size, such as 512B, 1KB or 1KiB", text)
	}
	bytes := scaled(number, sizeUnits[unit])
	if bytes > 1<<53 {
		return 0, fmt.Errorf("%q is too large", text)
	}
	if sizeUnits[unit] == 1 && bytes != math.Trunc(bytes) {
		return 0, fmt.Errorf("%q is not a whole number of bytes", text)
	}
	return Size(math.Round(bytes)), nil
}

// String is exact, in the largest unit that divides the size.
func (s Size) String() string {
	for _, unit := range []string{"TiB", "TB", "GiB", "GB", "MiB", "MB", "KiB", "KB"} {
		if factor := Size(sizeUnits[strings.ToLower(unit)]); s > 0 && s%factor == 0 {
			return fmt.Sprintf("%d%s", s/factor, unit)
		}
	}
	return fmt.Sprintf("%dB", int64(s))
}

// ParseDuration reads a time such as 500ms, 2 min or 1m30s. Only 0 may lack a unit.
func ParseDuration(text string) (time.Duration, error) {
	rest, total := plain(text), 0.0
	for more := rest != "0"; more; more = rest != "" {
		number, unit, after, ok := cutQuantity(rest)
		if ok && unit == "" && after == "" {
			return 0, fmt.Errorf("%q needs a unit: ms, s, m or h", text)
		}
		if !ok || timeUnits[unit] == 0 {
			return 0, fmt.Errorf("%q is not a time from 0 up, such as 500ms, 10s or 2m", text)
		}
		rest, total = after, total+scaled(number, timeUnits[unit])
	}
	if total > float64(maxDuration) {
		return 0, fmt.Errorf("%q is over the limit of %s", text, formatDuration(maxDuration))
	}
	return time.Duration(math.Round(total)), nil
}

// formatDuration writes ASCII, and 2m for 2m0s.
func formatDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m", "µ", "u").Replace(d.String())
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// ParseRate reads max, search, or messages a second such as 2500, 10k or 10,000 msg/s.
func ParseRate(text string) (Rate, error) {
	switch plain(text) {
	case "max":
		return Rate{Max: true}, nil
	case "search":
		return Rate{Search: true}, nil
	}
	bare := perSecond.ReplaceAllString(plain(text), "")
	number, err := parseNumber(bare)
	if err != nil && !dottedThousands.MatchString(bare) {
		err = fmt.Errorf("%q is not a rate: give messages a second (2500, 10,000 or 10k), max or search", text)
	}
	if err == nil && (number < minRate || number > maxRate) {
		err = fmt.Errorf("%q is not from %s to %s messages a second; for no limit, write max",
			text, formatNumber(minRate), formatNumber(maxRate))
	}
	return Rate{PerSecond: number}, err
}

func (r Rate) String() string {
	switch {
	case r.Max:
		return "max"
	case r.Search:
		return "search"
	}
	return formatNumber(r.PerSecond)
}

// ParseLimit reads a bound such as p99<100ms or p99.9<1s, for which p999<1s may stand.
func ParseLimit(text string) (Limit, error) {
	match := limitPattern.FindStringSubmatch(plain(text))
	if match == nil {
		return Limit{}, fmt.Errorf("%q is not a latency limit, such as p99<100ms", text)
	}
	digits := match[1]
	if strings.HasPrefix(digits, "999") {
		digits = "99." + digits[2:]
	}
	percentile, _ := strconv.ParseFloat(digits, 64)
	latency, err := ParseDuration(match[2])
	if err == nil && (percentile == 0 || latency == 0) {
		err = fmt.Errorf("%q needs a percentile and a time above 0", text)
	}
	return Limit{Percentile: percentile, Latency: latency}, err
}

func (l Limit) String() string {
	return "p" + formatNumber(l.Percentile) + "<" + formatDuration(l.Latency)
}
