// Package testbucket runs a real S3 server, SeaweedFS, on loopback. Only tests import it.
package testbucket

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

const (
	// Name is the server's one bucket.
	Name = "planets"

	region    = "us-east-1"
	accessKey = "terrella"
	patience  = 3 * time.Minute
)

// Server is an S3 server that lasts as long as the test that started it.
type Server struct {
	// Endpoint is the server's URL.
	Endpoint string
	// Client reaches the bucket directly.
	Client *minio.Client

	dir, secret string
}

// Start returns a server that is ready for writes. It takes seconds, so subtests should share one.
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("weed")
	if err != nil {
		testenv.Missing(t, "SeaweedFS (weed)")
	}
	// Not t.TempDir, whose name can be too long for a Unix socket.
	dir, err := os.MkdirTemp("", "weed")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	defer log.Close()

	flags, address := portFlags(t)
	s := &Server{Endpoint: "http://" + address, dir: dir, secret: rand.Text()}
	cmd := exec.Command(program, append([]string{
		"-logtostderr", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=0",
		"-s3.port.iceberg=0", "-s3.localSocket=" + filepath.Join(dir, "s3"), "-filer.localSocket=" + filepath.Join(dir, "filer"),
	}, flags...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = []string{"HOME=" + dir, "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + s.secret}
	check(t, cmd.Start())
	running, ended := context.WithCancel(context.Background())
	go func() { _ = cmd.Wait(); ended() }()
	t.Cleanup(func() { _ = cmd.Process.Kill(); <-running.Done() })

	s.Client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(accessKey, s.secret, ""), Region: region, MaxRetries: 1})
	check(t, err)
	if err := s.awaitBucket(running); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("SeaweedFS did not start: %v\n%s", err, output)
	}
	return s
}

// portFlags gives each service a free port, and returns the address of the S3 one.
func portFlags(t testing.TB) (flags []string, address string) {
	free := testenv.FreeAddresses(t, 8)
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{".port.grpc=", ".port="} {
			address, free = free[0], free[1:]
			_, port, _ := net.SplitHostPort(address)
			flags = append(flags, "-"+service+flag+port)
			if flag == ".port.grpc=" { // no flag moves the socket that SeaweedFS opens beside this port
				t.Cleanup(func() { _ = os.Remove("/tmp/seaweedfs-" + service + "-grpc-" + port + ".sock") })
			}
		}
	}
	return flags, address
}

func (s *Server) awaitBucket(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for made := false; ; time.Sleep(50 * time.Millisecond) {
		var err error
		if !made {
			err = s.Client.MakeBucket(ctx, Name, minio.MakeBucketOptions{})
			made = err == nil || minio.ToErrorResponse(err).Code == minio.BucketAlreadyOwnedByYou
		}
		if made {
			_, err = s.Client.PutObject(ctx, Name, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{})
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
	}
}

// NewURL returns the s3:// URL of a prefix that holds nothing yet.
func (s *Server) NewURL() string { return fmt.Sprintf("s3://%s/%s", Name, rand.Text()) }

// Setenv points this process and its children at the server, and away from the user's own AWS settings.
func (s *Server) Setenv(t testing.TB) {
	for _, variable := range s.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Env is what Setenv sets, for a parallel test to append to a command's environment.
func (s *Server) Env() []string {
	none := filepath.Join(s.dir, "none")
	return []string{
		"AWS_ENDPOINT_URL=" + s.Endpoint, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=" + region, "AWS_DEFAULT_REGION=",
		"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + s.secret, "AWS_SESSION_TOKEN=", "AWS_ACCESS_KEY=", "AWS_SECRET_KEY=",
		"AWS_PROFILE=", "AWS_DEFAULT_PROFILE=", "AWS_CONFIG_FILE=" + none, "AWS_SHARED_CREDENTIALS_FILE=" + none, "TERRELLA_AWS_ROLE=",
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
