package results

import (
	"math"
	"strconv"
	"strings"
)

// FormatNumber gives three significant digits, or every digit before the point: 0.0123, 4.56, 12,345.
func FormatNumber(v float64) string {
	switch {
	case math.IsNaN(v):
		return "n/a"
	case v < 0:
		return "-" + FormatNumber(-v)
	case math.IsInf(v, 1):
		return "∞"
	case v == 0:
		return "0"
	case v < 1e-6:
		return strconv.FormatFloat(v, 'g', 3, 64)
	case v >= 99.95:
		return groupDigits(strconv.FormatFloat(v, 'f', 0, 64))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// FormatCount gives every digit: 1,234,567.
func FormatCount(n int64) string { return groupDigits(strconv.FormatInt(n, 10)) }

func groupDigits(digits string) string {
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// FormatMicros gives a time in the unit that suits it: 200 µs, 1.25 ms, 7,200 s.
func FormatMicros(micros float64) string { return formatScaled(micros, 1000, "µs", "ms", "s") }

// FormatSeconds is FormatMicros for a number of seconds.
func FormatSeconds(seconds float64) string {
	if seconds == 0 {
		return "0 s"
	}
	return FormatMicros(seconds * 1e6)
}

// FormatRate gives messages a second: 12,345 msg/s.
func FormatRate(perSecond float64) string { return FormatNumber(perSecond) + " msg/s" }

// FormatBytes gives a size in powers of 1,024: 512 B, 9.86 MiB.
func FormatBytes(bytes float64) string {
	return formatScaled(bytes, 1024, "B", "KiB", "MiB", "GiB", "TiB")
}

// FormatChange gives a ratio as a signed percentage: 1.3 is +30.0%.
func FormatChange(ratio float64) string {
	percent := 100 * (ratio - 1)
	text := strconv.FormatFloat(math.Abs(percent), 'f', 1, 64)
	if math.Abs(percent) >= 100 {
		text = FormatNumber(math.Abs(percent))
	}
	switch {
	case strings.Trim(text, "0.") == "":
		return text + "%"
	case percent < 0:
		return "-" + text + "%"
	}
	return "+" + text + "%"
}

func formatScaled(v, step float64, units ...string) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return FormatNumber(v)
	}
	for len(units) > 1 && math.Round(math.Abs(v)) >= step {
		v, units = v/step, units[1:]
	}
	return FormatNumber(v) + " " + units[0]
}

// plural gives a count with its noun: 1 trial, 5 trials.
func plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return FormatCount(int64(n)) + " " + noun
}
