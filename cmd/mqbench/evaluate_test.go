package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEvaluate(t *testing.T) {
	dir := t.TempDir()
	needs := "rate: 200\np99: 10s\nsurvives: [kill]\nfeatures: [fan-out]\nworkload: {duration: 2s, warmup: 0s}\n"
	if err := os.WriteFile(filepath.Join(dir, "needs.yaml"), []byte(needs), 0o600); err != nil {
		t.Fatal(err)
	}
	evaluate := func(args ...string) *invocation {
		return mqbench(t, dir, append([]string{"evaluate", "needs.yaml", "--launcher", "local"}, args...)...)
	}
	evaluate("-b", "nats,sqlite", "--headroom-time", "1s", "--out", "met").
		expect(t, 0, "nats written meets the needs", "sqlite written could not be judged", "kill needs a broker")
	verdicts := load(t, dir, "met").Evaluation
	if nats := verdicts[0]; !nats.Meets || nats.Headroom < 1 || nats.Cost == nil || len(nats.Adopt.Broker) == 0 || verdicts[1].Meets {
		t.Errorf("the verdicts are %+v", verdicts)
	}

	evaluate("-b", "nats", "--features", "priority").expect(t, 3, "nats falls short: no priority")
	evaluate("-b", "sqlite", "--headroom-time", "0").expect(t, 1, "No backend could be shown to meet the needs")
	evaluate("-b", "nats", "--survives", "kill,node-loss", "--dry-run").expect(t, 0, "features, load, headroom, kill, node-loss")
	evaluate("--features", "fanout,replai").expect(t, 2, "--features", "the nearest is replay")
}
