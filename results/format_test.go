package results_test

import (
	"math"
	"testing"

	"mqbench/results"
)

func TestFormat(t *testing.T) {
	for _, c := range [][2]string{
		{results.FormatMicros(0.4), "0.4 µs"},
		{results.FormatMicros(200), "200 µs"},
		{results.FormatMicros(999.7), "1 ms"},
		{results.FormatMicros(25_049), "25 ms"},
		{results.FormatMicros(7200e6), "7,200 s"},
		{results.FormatMicros(math.Inf(1)), "∞"},
		{results.FormatSeconds(0.0002), "200 µs"},
		{results.FormatSeconds(0), "0 s"},
		{results.FormatRate(0.004), "0.004 msg/s"},
		{results.FormatRate(1_234_567.8), "1,234,568 msg/s"},
		{results.FormatCount(-123_456), "-123,456"},
		{results.FormatBytes(1000), "1,000 B"},
		{results.FormatBytes(10_342_400), "9.86 MiB"},
		{results.FormatNumber(math.NaN()), "n/a"},
		{results.FormatChange(1.3), "+30.0%"},
		{results.FormatChange(0.9999), "0.0%"},
		{results.FormatChange(0.5), "-50.0%"},
		{results.FormatChange(21), "+2,000%"},
		{results.MetricByteRate.Format(1 << 20), "1 MiB/s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
