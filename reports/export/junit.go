package export

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"mqbench/reports/summary"
	"mqbench/results"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
}

// JUnit writes a test case for each trial, threshold, feature and evaluated backend. It follows the
// exit code: what exits 3 is a failure, and what could not run or be judged is an error.
func JUnit(w io.Writer, s *summary.Summary) error {
	report := junitReport{Name: "mqbench: " + s.Title}
	for _, run := range s.Runs {
		if cut := run.CutShort(); cut != "" {
			report.add("run", junitCase{Name: cmp.Or(run.Name, "run") + " is complete", Error: &junitProblem{"incomplete", cut}})
		}
		for _, l := range run.LeftOut {
			report.add("left out", junitCase{Name: strings.TrimSpace(l.Backend + " " + run.Name), Skipped: &junitProblem{Message: l.Reason}})
		}
	}
	for _, t := range s.Trials {
		report.add(t.Workload, trialCase(t))
	}
	for _, j := range s.Judgements() {
		c := junitCase{Name: strings.TrimSuffix(j.Rule+": "+j.Target.Name+" on "+j.Workload, ":  on "), Output: j.Detail}
		if problem := (&junitProblem{string(j.Outcome), j.Detail}); j.Outcome == results.Breached {
			c.Failure = problem
		} else if j.Outcome != results.Passed {
			c.Error = problem
		}
		report.add("thresholds", c)
	}
	for _, f := range s.FeatureCells() {
		c := junitCase{Name: fmt.Sprintf("%s: %s: %s", f.Target.Name, f.Feature, f.Answer), Output: f.Detail()}
		if f.Documented {
			c.Skipped = &junitProblem{Message: "Documented, not observed. " + f.Evidence}
		} else if f.Failed {
			c.Error = &junitProblem{"failed", f.Evidence}
		} else if f.Answer == results.NotTested {
			c.Skipped = &junitProblem{Message: f.Evidence}
		}
		report.add("features", c)
	}
	report.addEvaluation(s.Candidates())

	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(report); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func trialCase(t *summary.Trial) junitCase {
	c := junitCase{
		Name: fmt.Sprintf("%s, trial %d", t.Result.Target.Name, t.Repeat), Time: exact(t.Seconds),
		Output: strings.Join(append([]string{t.Outline()}, t.Account()...), "\n"),
	}
	switch {
	case t.Verdict == results.Broken:
		c.Failure = &junitProblem{string(t.Verdict), t.Finding}
	case t.Status == results.Skipped:
		c.Skipped = &junitProblem{Message: t.Reason}
	case t.Status != results.OK:
		c.Error = &junitProblem{string(t.Status), t.Reason}
	case t.Verdict == results.Inconclusive:
		c.Error = &junitProblem{string(t.Verdict), t.Finding}
	}
	// An evaluation pushes brokers until they fail, so its trials fail nothing.
	if problem := cmp.Or(c.Failure, c.Error); problem != nil && len(t.Result.Target.Run.Evaluation) > 0 {
		c.Failure, c.Error, c.Skipped = nil, nil, &junitProblem{Message: problem.Type + ": " + problem.Message}
	}
	return c
}

// addEvaluation fails only if no backend meets the needs.
func (r *junitReport) addEvaluation(candidates []summary.Candidate) {
	met := slices.ContainsFunc(candidates, func(c summary.Candidate) bool { return c.Meets })
	for _, candidate := range candidates {
		c := junitCase{Name: candidate.Target.Name + " meets the needs", Output: candidate.Detail()}
		problem := &junitProblem{Message: candidate.Verdict().Text + ": " + candidate.Detail()}
		if !met {
			c.Failure = problem
		} else if !candidate.Meets {
			c.Skipped = problem
		}
		r.add("evaluation", c)
	}
}

func (r *junitReport) add(name string, c junitCase) {
	i := slices.IndexFunc(r.Suites, func(s junitSuite) bool { return s.Name == name })
	if i < 0 {
		i, r.Suites = len(r.Suites), append(r.Suites, junitSuite{Name: name})
	}
	c.Class = name
	r.Suites[i].Cases = append(r.Suites[i].Cases, c)
	for _, counts := range []*junitCounts{&r.junitCounts, &r.Suites[i].junitCounts} {
		counts.Tests++
		switch {
		case c.Failure != nil:
			counts.Failures++
		case c.Error != nil:
			counts.Errors++
		case c.Skipped != nil:
			counts.Skipped++
		}
	}
}
