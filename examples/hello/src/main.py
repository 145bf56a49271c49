def main() -> str:
    return "hello from fission via terraform"
