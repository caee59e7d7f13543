package probes

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"mqbench/backends/experiment"
	"mqbench/results"
	"mqbench/workloads"
)

// trials is a probe that takes the engine and its faults.
type trials struct {
	workloads []workloads.Workload
	// nodes, unless 0, is the size of the cluster that they need.
	nodes int
	// genuine means that an emulator says nothing about the answer.
	genuine bool
	// stage orders a broker's trials, so that those which use it up come last.
	stage int
	// judge gets a trial for each workload, all of which ran to their end.
	judge func([]results.Trial) (experiment.Finding, error)
}

// The loads are light, so that a JVM needs no warm-up for them.
var (
	scaling = &trials{workloads: []workloads.Workload{jobs("1 consumer", 1), jobs("8 consumers", 8)}, genuine: true, judge: gain}

	consumerCrash = &trials{stage: 1, judge: handledDespiteCrash, workloads: []workloads.Workload{
		faulty("consumer-crash", workloads.Fault{Kind: workloads.ConsumerCrash, At: time.Second / 2}, func(w *workloads.Workload) {
			w.Rate.PerSecond, w.Burst, w.Handler.Mean = 100, 10, 2*time.Millisecond
			w.Client.Lease, w.Client.Timeout = 3*time.Second, 6*time.Second
		}),
	}}

	kill     = brokerFault(2, 0, "kill", workloads.Fault{Kind: workloads.Kill}, survival)
	powerCut = brokerFault(3, 0, "power-cut", workloads.Fault{Kind: workloads.PowerCut}, survival)
	nodeLoss = brokerFault(4, 3, "node-loss", workloads.Fault{Kind: workloads.Kill, Permanent: true}, failover)
)

// jobTime is long enough for the handler, and not this machine, to limit a consumer.
const jobTime = 10 * time.Millisecond

func jobs(name string, consumers int) workloads.Workload {
	w := workloads.Default()
	w.Name, w.Rate, w.Warmup, w.Duration = name, workloads.Rate{Max: true}, time.Second, 2*time.Second
	w.Consumers, w.Handler.Mean, w.Keys.Count = consumers, jobTime, 1000
	w.Client.Prefetch, w.Client.Window = 10, 10*consumers
	return complete(w)
}

func faulty(name string, fault workloads.Fault, adjust func(*workloads.Workload)) workloads.Workload {
	w := workloads.Default()
	w.Name, w.Warmup, w.Duration, w.Faults = name, time.Second/2, fault.At+time.Second, []workloads.Fault{fault}
	adjust(&w)
	return complete(w)
}

func brokerFault(stage, nodes int, name string, fault workloads.Fault, judge func([]results.Trial) (experiment.Finding, error)) *trials {
	fault.At = 2 * time.Second
	w := faulty(name, fault, func(w *workloads.Workload) { w.Rate.PerSecond, w.Client.Lease = 500, 3*time.Second })
	return &trials{workloads: []workloads.Workload{w}, nodes: nodes, genuine: true, stage: stage, judge: judge}
}

// complete panics on a broken workload, as these are part of the program.
func complete(w workloads.Workload) workloads.Workload {
	w, err := w.Complete()
	if err != nil {
		panic(err)
	}
	return w
}

// losses judges a trial with one fault by what became of the confirmed messages.
func losses(t results.Trial, atRisk string) (experiment.Finding, error) {
	m, count := t.Messages, results.FormatCount
	switch {
	case t.Verdict == results.Inconclusive || len(t.Faults) == 0:
		return experiment.Finding{}, errors.New(cmp.Or(t.Finding, "the fault did not strike"))
	case t.Verdict == results.Broken && m.Lost == 0:
		return experiment.Finding{Outcome: experiment.No, Evidence: t.Finding}, nil
	}
	finding := experiment.Finding{Outcome: experiment.Yes, Evidence: fmt.Sprintf(
		"Lost %s of %s confirmed messages, with %s %s, and repeated %s",
		count(m.Lost), count(m.Confirmed), count(t.Faults[0].AtRisk), atRisk, count(m.Duplicated))}
	if m.Lost > 0 {
		finding.Outcome = experiment.No
	}
	return finding, nil
}

func survival(trials []results.Trial) (experiment.Finding, error) {
	t := trials[0]
	if len(t.Faults) > 0 && !t.Faults[0].Recovered {
		return experiment.Finding{Outcome: experiment.No, Evidence: t.Finding}, nil
	}
	finding, err := losses(t, "waiting in the broker when it went down")
	if finding.Outcome == experiment.Yes && t.Verdict == results.NotPromised {
		finding.Outcome, finding.Evidence = experiment.Partly, finding.Evidence+". The level "+t.Durability+" does not promise that"
	}
	return finding, err
}

func handledDespiteCrash(trials []results.Trial) (experiment.Finding, error) {
	return losses(trials[0], "in the hands of a consumer when it crashed")
}

func failover(trials []results.Trial) (experiment.Finding, error) {
	finding, err := survival(trials)
	if err != nil || !trials[0].Faults[0].Recovered {
		return finding, err
	}
	fault := trials[0].Faults[0]
	outage := results.FormatSeconds(fault.OutageSeconds)
	how := "Service resumed by itself"
	if fault.Assisted {
		how = "The broker elects no leader: mqbench promoted one at once, and service resumed"
	} else {
		finding.Figure = outage
	}
	if fault.Assisted && finding.Outcome == experiment.Yes {
		finding.Outcome = experiment.Partly
	}
	finding.Evidence = fmt.Sprintf("The leader was killed for good. %s after %s. %s", how, outage, finding.Evidence)
	return finding, nil
}

// The gains from 1 to 8 consumers that count as partly, as yes, and as too good to be true.
const someGain, goodGain, falseGain = 1.5, 4, 9

func gain(trials []results.Trial) (experiment.Finding, error) {
	one, eight := trials[0].Rate.Delivered, trials[1].Rate.Delivered
	if one == 0 {
		return experiment.Finding{}, errors.New("one consumer got no message in the measured window")
	}
	finding := experiment.Finding{Outcome: experiment.No, Figure: fmt.Sprintf("%.1f×", eight/one), Evidence: fmt.Sprintf(
		"With jobs of %s, one consumer handled %s and eight handled %s",
		results.FormatSeconds(jobTime.Seconds()), results.FormatRate(one), results.FormatRate(eight))}
	if eight >= falseGain*one {
		finding.Figure, finding.Evidence = "", finding.Evidence+". That is more than 8×, so something else slowed the single consumer"
	}
	if eight >= goodGain*one {
		finding.Outcome = experiment.Yes
	} else if eight >= someGain*one {
		finding.Outcome = experiment.Partly
	}
	return finding, nil
}
