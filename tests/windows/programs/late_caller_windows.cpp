extern "C" void start_late_caller();

int main() { start_late_caller(); }
