package summary

import (
	"slices"

	"mqbench/results"
)

// ladder is one backend's targets at two or more levels, the strongest first.
type ladder struct {
	targets []*Target
	// speeds are from one workload at full speed. A target without one is missing.
	speeds map[*Target]*Result
}

func (s *Summary) ladders() []ladder {
	type backend struct {
		run   *Run
		name  string
		nodes int
	}
	var ladders []ladder
	ran := filter(s.Targets, func(t *Target) bool { return !t.Emulator && t.Promise.Durability != "" })
	for _, targets := range partition(ran, func(t *Target) backend { return backend{t.Run, t.Backend, t.Promise.Nodes} }) {
		if len(distinct(targets, func(t *Target) string { return t.Promise.Durability })) < 2 {
			continue
		}
		l := ladder{targets, map[*Target]*Result{}}
		if w := s.fullSpeed(); w != nil {
			for _, r := range filter(w.Results, (*Result).clean) {
				l.speeds[r.Target] = r
			}
		}
		ladders = append(ladders, l)
	}
	return ladders
}

// clean reports whether a result's speed is the broker's own.
func (r *Result) clean() bool { return r.Status == results.OK && !r.handicapped() && !r.HasFaults() }

// fullSpeed returns the first workload that measured how fast brokers can go, or nil.
func (s *Summary) fullSpeed() *Workload {
	for _, w := range s.Workloads {
		if w.Load.Mode != results.ModeFixed && slices.ContainsFunc(w.Results, (*Result).clean) {
			return w
		}
	}
	return nil
}

// gain contrasts a target's throughput with that of its backend's strongest level.
func (l ladder) gain(target *Target) (results.Contrast, bool) {
	base, r := l.speeds[l.targets[0]], l.speeds[target]
	if base == nil || r == nil || r == base {
		return results.Contrast{}, false
	}
	contrast := results.Differ(r.Group, base.Group, results.MetricRate)
	return contrast, contrast.Ratio > 0
}

func (s *Summary) safety() Section {
	section := Section{
		ID: "safety", Title: "The price of safety",
		Guide: "What each backend gains by promising less, beside what it then loses. Speeds come only from trials with " +
			"no fault, no scratch disk and no proxy. Losses are totals of all trials.",
	}
	faults := filter(s.Workloads, (*Workload).HasFaults)
	table := &Table{Columns: slices.Concat(words("Target", "Level"), numbers("Throughput", "Gain"))}
	if w := s.fullSpeed(); w != nil {
		table.About = "Speeds are from the workload “" + w.Name + "”."
	}
	for _, w := range faults {
		table.Columns = append(table.Columns, numbers("Lost to "+w.Name)...)
	}
	for _, l := range s.ladders() {
		for _, target := range l.targets {
			speed, gain := blank, blank
			if r := l.speeds[target]; r != nil {
				speed = table.barCell(r, results.MetricRate)
			}
			if contrast, ok := l.gain(target); ok {
				if gain = figure(contrast.Ratio, times); !contrast.Significant {
					gain.Marks = table.note(Footnote{"~", "Not shown to differ from the strongest level: too few trials, or within the noise."})
				}
			}
			row := targetRow(target, target.promiseCell(), speed, gain)
			for _, w := range faults {
				row.Cells = append(row.Cells, lossUnder(w.Of(target)))
			}
			table.add(join(", ", target.Backend, target.Run.Name), row)
		}
	}
	section.add(table)
	return section
}

// lossUnder shows a count only where it is known: a fault that was skipped or proved nothing is no zero.
func lossUnder(r *Result) Cell {
	switch {
	case r == nil:
		return blank
	case r.Messages.Lost == 0 && !r.intact():
		return r.badge()
	}
	return r.lostCell()
}

// safetyTopic sets the gain beside the loss for each backend's first level that lost messages.
func (s *Summary) safetyTopic() Topic {
	topic := Topic{Title: "Price of safety", Minor: true}
	for _, l := range s.ladders() {
		for _, target := range l.targets[1:] {
			contrast, ok := l.gain(target)
			var losses []Sentence
			for _, w := range filter(s.Workloads, (*Workload).HasFaults) {
				if r := w.Of(target); r != nil && r.Messages.Lost > 0 {
					losses = append(losses, say(strong(results.FormatCount(r.Messages.Lost)), " messages to “", w.Name, "”"))
				}
			}
			if !ok || len(losses) == 0 {
				continue
			}
			sentence := say(target, " ran at ", strong(times(contrast.Ratio)), " the rate of ", l.targets[0])
			if !contrast.Significant {
				sentence = say(sentence, aside(" (not proven)"))
			}
			topic.Sentences = append(topic.Sentences, say(sentence, " and lost ", list(losses), "."))
			break
		}
	}
	return topic
}
