#include "tb/exec/scenes/scene.h"

int main(int argc, char** argv) {
  CHECK(argc > 1 && all_scenes().contains(argv[1]));
  all_scenes().at(argv[1])();
}
