package workloads

import "testing"

func TestDefaultCompletes(t *testing.T) {
	w, err := Default().Complete()
	if err != nil || w.Settings()["client.window"] != "2000" {
		t.Fatal(w.Settings(), err)
	}
}
