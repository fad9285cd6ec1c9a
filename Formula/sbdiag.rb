# The repository is its own tap, and the formula builds the tap's clone. With its git URL or path:
#
#   brew tap local/sbdiag URL
#   brew install --HEAD local/sbdiag/sbdiag
class Sbdiag < Formula
  desc "Finds out what is behind \"Operation not permitted\""
  head "file://#{File.expand_path("..", __dir__)}", using: :git, branch: "main"

  depends_on "cli11" => :build
  depends_on "cmake" => :build
  depends_on "nlohmann-json" => :build
  depends_on "pkgconf" => :build
  depends_on "abseil"
  depends_on "libarchive"
  depends_on "libplist"
  depends_on "lz4"
  depends_on "re2"
  depends_on "simdjson"
  depends_on "sqlite"
  depends_on "tomlplusplus"
  depends_on "utf8proc"

  on_linux do
    depends_on "acl"
    depends_on "openssl@3"
  end

  def install
    system "cmake", "-S", ".", "-B", "build", *std_cmake_args
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
    bash_completion.install share/"bash-completion/completions/sbdiag"
  end

  test do
    (testpath/"log.txt").write "Sandbox: pack(51) deny(1) file-write-create /Users/ren/out/a.o\n"
    report = JSON.parse(shell_output("#{bin}/sbdiag analyze log.txt --format json"))
    assert_equal "seatbelt", report["verdict"]["cause"]
  end
end
