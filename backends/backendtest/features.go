package backendtest

import (
	"testing"

	"mqbench/backends"
	"mqbench/backends/experiment"
)

// features insists that the experiment of each offered feature finds it.
func features() []check {
	var checks []check
	for _, feature := range backends.AllFeatures {
		checks = append(checks, check{name: string(feature), needs: feature, run: func(t *testing.T, s Subject) {
			finding, err := s.Lab().Run(t.Context(), NewQueue().Name, experiment.ByFeature[feature])
			must(t, err)
			if finding.Outcome != experiment.Yes {
				t.Error(finding.Evidence)
			}
		}})
	}
	return checks
}

// Lab is the subject as experiments take it.
func (s Subject) Lab() experiment.Lab {
	return experiment.Lab{Broker: s.Broker, Target: s.Target, Capabilities: s.Capabilities, Cluster: s.Cluster, Patience: patience}
}
