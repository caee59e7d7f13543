package export

import (
	"fmt"
	"io"
	"strings"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mqbench/reports/summary"
	"mqbench/results"
)

// HDR writes an HdrHistogram log with a tagged interval for each distribution of each trial.
// Values are in microseconds, and an interval's maximum in milliseconds, as the format's tools expect.
func HDR(w io.Writer, s *summary.Summary) error {
	start := s.Runs[0].StartedAt
	for _, run := range s.Runs {
		if run.StartedAt.Before(start) {
			start = run.StartedAt
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "#[Histogram log format version %s]\n", hdrhistogram.HISTOGRAM_LOG_FORMAT_VERSION)
	out.WriteString("#[mqbench: values are microseconds. Tags are workload/target/trial/distribution]\n")
	fmt.Fprintf(&out, "#[StartTime: %[1]d.000 (seconds since epoch)]\n#[BaseTime: %[1]d.000 (seconds since epoch)]\n", start.Unix())
	out.WriteString(`"StartTimestamp","Interval_Length","Interval_Max","Interval_Compressed_Histogram"` + "\n")
	for _, t := range s.Trials {
		distributions := []results.Class{
			{Name: "end_to_end", Latency: t.Latency.EndToEnd},
			{Name: "confirm", Latency: t.Latency.Confirm},
			{Name: "schedule_lag", Latency: t.Latency.ScheduleLag},
		}
		for _, class := range t.Classes {
			distributions = append(distributions, results.Class{Name: "class " + class.Name, Latency: class.Latency})
		}
		for _, d := range distributions {
			if d.Latency.Encoded != "" {
				fmt.Fprintf(&out, "Tag=%s/%s/%d/%s,%.3f,%.3f,%.3f,%s\n",
					token(t.Workload), token(t.Result.Target.Name), t.Repeat, token(d.Name),
					max(0, float64(t.StartedAt.UnixMilli())/1000-float64(start.Unix())), t.Seconds,
					float64(d.Latency.Max)/1000, summary.Plain(d.Latency.Encoded))
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
