package testcontainers_test

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"mqbench/backends"
	"mqbench/testcontainers"
)

// serveImage becomes the mirror. It has one image, slow:1, whose one layer takes three seconds.
func serveImage(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("an engine in a virtual machine cannot reach this loopback")
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	check(t, archive.WriteHeader(&tar.Header{Name: "etc/filler", Size: 4 << 20, Mode: 0o644}))
	must(io.CopyN(archive, rand.Reader, 4<<20))(t)
	check(t, archive.Close())
	digest := func(blob []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(blob)) }
	config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"config":{},"rootfs":{"type":"layers","diff_ids":[%q]}}`,
		runtime.GOARCH, digest(layer.Bytes()))
	const kind = "application/vnd.oci.image."
	manifest := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":"%[1]smanifest.v1+json",
		"config":{"mediaType":"%[1]sconfig.v1+json","size":%d,"digest":%q},
		"layers":[{"mediaType":"%[1]slayer.v1.tar","size":%[4]d,"digest":%q}]}`,
		kind, len(config), digest(config), layer.Len(), digest(layer.Bytes()))

	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/v2/") {
		case "":
		case "slow/manifests/1", "slow/manifests/" + digest(manifest):
			w.Header().Set("Content-Type", kind+"manifest.v1+json")
			_, _ = w.Write(manifest)
		case "slow/blobs/" + digest(config):
			_, _ = w.Write(config)
		case "slow/blobs/" + digest(layer.Bytes()):
			w.Header().Set("Content-Length", fmt.Sprint(layer.Len()))
			for piece := range slices.Chunk(layer.Bytes(), layer.Len()/30) {
				_, _ = w.Write(piece)
				time.Sleep(100 * time.Millisecond)
			}
		default:
			http.NotFound(w, r)
		}
	}))
	registry.Config.ErrorLog = log.New(io.Discard, "", 0)
	registry.Start()
	t.Cleanup(registry.Close)
	t.Setenv("MQBENCH_IMAGE_PREFIX", registry.Listener.Addr().String()+"/")
}

func TestPullShowsProgressOnce(t *testing.T) {
	var lines []string
	r := newRun(t, testcontainers.Options{Progress: func(line string) { lines = append(lines, line) }})
	serveImage(t)
	launch := withRecipe(toy(1), func(recipe *backends.Recipe) { recipe.Setup = nil })
	launch.Program.Image = backends.Image{Name: "slow", Tag: "1"}
	reference := testcontainers.Reference(launch.Program.Image)
	t.Cleanup(func() { must(r.api.ImageRemove(context.Background(), reference, client.ImageRemoveOptions{}))(t) })

	r.launch(launch)
	if len(lines) < 2 || lines[0] != "pulling "+reference || !strings.HasSuffix(lines[1], " of 4 MiB") {
		t.Errorf("progress: %q", lines)
	}
	lines = nil
	if c := r.launch(launch); lines != nil || c.Facts()["image"] != reference {
		t.Errorf("the second launch said %q, and recorded %v", lines, c.Facts())
	}
}

func TestMissingImageIsOneMessage(t *testing.T) {
	r := newRun(t, testcontainers.Options{})
	serveImage(t)
	launch := toy(1)
	for image, want := range map[backends.Image]string{
		{Name: "absent", Tag: "1"}:                          "absent:1 is not on the engine and could not be pulled",
		{Name: "Not A Name", Tag: "1"}:                      "invalid reference format",
		{Name: "slow", Tag: "latest", Home: "/opt/{major}"}: "must hold a version number",
	} {
		launch.Program.Image = image
		_, err := r.Launch(t.Context(), launch)
		wantError(t, err, want)
		t.Log(err)
	}
}
