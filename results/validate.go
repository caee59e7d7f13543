package results

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// maxFigure keeps sums and products of figures far from overflow.
const maxFigure = 1e15

// minStepSeconds keeps a timeline's axis from collapsing.
const minStepSeconds = 1e-6

// validate checks what reports and gates rely on.
func (r *Run) validate() error {
	if s := r.Shard; s != nil && (s.Index < 0 || s.Index >= s.Count || s.Count > MaxShards || !ValidRunID(s.RunID)) {
		return fmt.Errorf("there can be no shard %d of %d in the run %.40q", s.Index, s.Count, s.RunID)
	}
	for i := range r.Trials {
		if err := r.Trials[i].validate(); err != nil {
			return fmt.Errorf("trial %d: %w", i+1, err)
		}
	}
	for _, judgement := range r.Thresholds {
		if !slices.Contains([]Outcome{Passed, Breached, NoData}, judgement.Outcome) {
			return fmt.Errorf("a threshold has the unknown outcome %.40q", judgement.Outcome)
		}
	}
	return checkRange("evaluation", r.Evaluation, -maxFigure)
}

func (t *Trial) validate() error {
	t.Target = cmp.Or(t.Target, t.Backend)
	switch {
	case t.Target == "":
		return errors.New("no backend is named")
	case !slices.Contains(statuses, t.Status):
		return fmt.Errorf("unknown status %.40q", t.Status)
	case !slices.Contains(verdicts, t.Verdict):
		return fmt.Errorf("unknown verdict %.40q", t.Verdict)
	}
	latencies := []Latency{t.Latency.EndToEnd, t.Latency.Confirm, t.Latency.ScheduleLag}
	for _, class := range t.Classes {
		latencies = append(latencies, class.Latency)
	}
	if t.Backlog != nil {
		latencies = append(latencies, t.Backlog.ConfirmWhileDraining)
	}
	return cmp.Or(
		checkRange("messages", t.Messages, 0), checkRange("rate", t.Rate, 0),
		checkRange("latency_us", latencies, 0), checkRange("seconds", t.Seconds, 0),
		checkRange("the trial", t, -maxFigure), checkHistograms(latencies), t.Series.validate(),
	)
}

func checkRange(name string, figures any, lowest float64) (err error) {
	walk(reflect.ValueOf(figures), func(v reflect.Value) {
		var figure float64
		switch {
		case v.CanInt():
			figure = float64(v.Int())
		case v.CanFloat():
			figure = v.Float()
		}
		if err == nil && (figure < lowest || math.Abs(figure) > maxFigure) {
			err = fmt.Errorf("%s holds the impossible figure %g", name, figure)
		}
	})
	return err
}

func checkHistograms(latencies []Latency) error {
	for _, l := range latencies {
		if l.Encoded == "" {
			continue
		}
		h, err := l.Histogram()
		if err != nil {
			return err
		}
		if h.TotalCount() != l.Count {
			return fmt.Errorf("a histogram holds %d samples, and its count says %d", h.TotalCount(), l.Count)
		}
	}
	return nil
}

func (s Series) validate() error {
	for _, column := range [][]int64{s.Delivered, s.Backlog, s.P50, s.P99, s.Max} {
		if len(column) != len(s.Confirmed) {
			return errors.New("the columns of its series differ in length")
		}
	}
	if len(s.Confirmed) > 0 && s.StepSeconds < minStepSeconds {
		return errors.New("its series has no step_seconds")
	}
	for _, gauge := range s.Gauges {
		if len(gauge) > 0 && s.GaugeStepSeconds < minStepSeconds {
			return errors.New("its series has no gauge_step_seconds")
		}
	}
	return nil
}
